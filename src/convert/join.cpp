// Cuts a join into pieces, and chooses how each piece reaches memory.
#include "readbench/join.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "convert/joining.hpp"
#include "convert/plain_rows.hpp"
#include "convert/worker_threads.hpp"
#include "kernels/cache.hpp"

namespace readbench {
namespace {

void check_shards(const std::byte* to, std::span<const Shard> shards, const Joining& j) {
  using std::to_string;
  if (shards.size() != j.devices) {
    throw std::invalid_argument("the mesh has " + to_string(j.devices) +
                                " devices and needs a shard for each, but got " + to_string(shards.size()));
  }
  const auto result = reinterpret_cast<std::uintptr_t>(to);
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const auto start = reinterpret_cast<std::uintptr_t>(shards[i].data);
    const std::size_t bytes = start == 0 ? 0 : shards[i].bytes;
    if (bytes != j.geometry.padded_bytes) {
      throw std::invalid_argument("shard " + to_string(i) + " has " + to_string(bytes) +
                                  " bytes, but its shape, type and layout need " +
                                  to_string(j.geometry.padded_bytes));
    }
    if (start < result + j.result_bytes && result < start + bytes)
      throw std::invalid_argument("the output overlaps shard " + to_string(i) +
                                  "; give it memory of its own");
  }
}

// Interleaved rows that need converting wait in L1.
constexpr std::size_t interleaved_stage_bytes = std::size_t{16} << 10;

// Shard by shard, the ragged ends of short rows would go through the cache. So row-major shards that lie side
// by side give each row of the result its parts in order, as one stream of whole cache lines.
bool interleaves(const Joining& j) {
  constexpr std::size_t long_row_bytes = 4096;
  const Geometry& g = j.geometry;
  const std::size_t across = j.placement.shards_across;
  const std::size_t row_bytes = g.layout.columns * g.layout.element_bytes;
  return j.large && across > 1 && !g.layout.tiled && g.shards_across == 1 && row_bytes >= line_bytes &&
         row_bytes < long_row_bytes && (!j.conversion || across * row_bytes <= interleaved_stage_bytes);
}

// A piece is the same bytes of each shard of a group. A group is one shard, or all that are interleaved.
class JoinPieces final : public SharedWork {
 public:
  JoinPieces(std::byte* to, std::span<const Shard> shards, const Joining& joining)
      : to_(to),
        j_(joining),
        g_(j_.geometry),
        group_shards_(interleaves(j_) ? j_.placement.shards_across : 1),
        pitch_(j_.placement.pitch * j_.host_element_bytes),
        strip_(strip_rule(j_.large)),
        conversion_(j_.conversion) {
    sources_.reserve(j_.placement.corners.size());
    for (const auto& corner : j_.placement.corners)
      sources_.push_back(static_cast<const std::byte*>(shards[corner.shard].data));
    if (conversion_) {
      conversion_->host_pitch = pitch_;
      conversion_->streams_to_host = j_.large;
    }
    cut_into_pieces();
  }

  [[nodiscard]] std::size_t count() const { return sources_.size() / group_shards_ * group_pieces_; }

  void run(std::size_t first, std::size_t last) const noexcept override {
    while (first < last) {
      const std::size_t piece = first % group_pieces_;
      const std::size_t pieces = std::min(last - first, group_pieces_ - piece);
      move_bytes(first / group_pieces_ * group_shards_, start_of(piece), start_of(piece + pieces));
      first += pieces;
    }
    if (j_.large) store_fence();
  }

 private:
  using Group = std::span<const std::byte* const>;

  void cut_into_pieces() {
    const std::size_t page_result_bytes = g_.page_rows * g_.page_columns * j_.host_element_bytes;
    piece_pages_ = std::max<std::size_t>(j_.piece_bytes / (page_result_bytes * group_shards_), 1);
    if (piece_pages_ > g_.pages_across) piece_pages_ -= piece_pages_ % g_.pages_across;
    if (group_shards_ == 1 && !g_.layout.tiled) page_pieces_ = divide_up(page_result_bytes, j_.piece_bytes);
    group_pieces_ = divide_up(g_.pages(), piece_pages_) * page_pieces_;
  }

  // In a shard's bytes. A long row is cut between elements.
  [[nodiscard]] std::size_t start_of(std::size_t piece) const {
    const std::size_t in_page =
        piece % page_pieces_ * (j_.piece_bytes / j_.host_element_bytes) * g_.layout.element_bytes;
    return std::min(piece / page_pieces_ * piece_pages_ * g_.page_stride + in_page, g_.padded_bytes);
  }

  void move_bytes(std::size_t first_corner, std::size_t start, std::size_t end) const {
    const Group group = Group(sources_).subspan(first_corner, group_shards_);
    const std::size_t corner = j_.placement.corners[first_corner].offset;
    walk_chunk({group.front() + start, end - start}, start, g_, [&](const ChunkPart& part) {
      std::byte* const to =
          to_ + (corner + j_.placement.offset_of(part.run.row, part.run.column)) * j_.host_element_bytes;
      if (group.size() > 1) {
        interleave(to, group, static_cast<std::size_t>(part.bytes.data() - group.front()), part.run.rows);
      } else if (conversion_) {
        decode_part(to, part, *conversion_);
      } else {
        strip_part(to, pitch_, part, g_, strip_);
      }
    });
  }

  void interleave(std::byte* to, Group group, std::size_t offset, std::size_t count) const {
    RowsSideBySide rows{.starts = group.data(),
                        .across = group.size(),
                        .offset = offset,
                        .pitch = g_.page_stride,
                        .count = count,
                        .bytes = g_.layout.columns * g_.layout.element_bytes};
    if (!conversion_) return strip_.kernel.interleave_rows(to, rows, strip_.tuning);
    const Conversion& c = *conversion_;
    alignas(line_bytes) std::byte stage[interleaved_stage_bytes];
    const std::size_t step = sizeof stage / (rows.across * rows.bytes);
    for (std::size_t y = 0; y < count; y += step, rows.offset += step * rows.pitch) {
      rows.count = std::min(step, count - y);
      strip_.kernel.interleave_rows(stage, rows, {.rows_ahead = strip_.tuning.rows_ahead});
      convert_values(to + y * pitch_, stage, rows.count * j_.placement.pitch,
                     {c.host, c.device, *c.kernels, true});
    }
  }

  std::byte* to_;
  const Joining& j_;
  const Geometry& g_;
  std::size_t group_shards_;
  std::size_t pitch_;  // of the result, in bytes
  StripMethod strip_;
  std::optional<Conversion> conversion_;
  std::vector<const std::byte*> sources_;  // of each corner
  std::size_t piece_pages_ = 1;            // at most one of these two is over 1
  std::size_t page_pieces_ = 1;
  std::size_t group_pieces_ = 0;
};

Geometry geometry_with(const Layout& layout, std::optional<JoinTypes> types) {
  return types ? Conversion(layout, types->device, types->host).geometry : geometry_of(layout);
}

// It may give `layout` longer rows.
MeshPlacement placement_of(Layout& layout, const MeshLayout& given, std::optional<JoinTypes> types) {
  MeshLayout mesh = checked_mesh(layout, given);
  if (geometry_with(layout, types).packed()) lengthen_rows(layout, mesh);
  return MeshPlacement(mesh);
}

}  // namespace

Joining::Joining(Layout layout, const MeshLayout& mesh, std::optional<JoinTypes> types)
    : devices(mesh.rows.devices * mesh.columns.devices),
      placement(placement_of(layout, mesh, types)),
      geometry(geometry_with(layout, types)),
      host_element_bytes(types ? bytes_of(1, types->host) : layout.element_bytes),
      result_bytes(placement.corners.size() * layout.batches * layout.rows * layout.columns *
                   host_element_bytes),
      large(result_bytes >= large_strip_bytes),
      piece_bytes(std::size_t{256} << 10) {
  // Padded batches end every run already.
  if (geometry.batch_rows == layout.rows)
    geometry.run_rows = std::min(geometry.run_rows, placement.unbroken_rows());
  if (types && types->host != types->device) conversion.emplace(layout, types->device, types->host);
}

std::size_t threads_for(const Joining& joining, std::size_t most) {
  // A thread must save more time than it takes to wake, and a few of them use up the memory's bandwidth.
  constexpr std::size_t least_thread_bytes = std::size_t{3} << 20;
  constexpr std::size_t most_chosen = 8;
  if (most == 0) {
    const std::size_t sent = joining.placement.corners.size() * joining.geometry.padded_bytes;
    most = std::min((sent + joining.result_bytes) / least_thread_bytes, most_chosen);
  }
  return most <= 1 ? 1 : std::min(most, usable_cpu_count());
}

std::size_t join_shards(std::byte* to, std::span<const Shard> shards, const Joining& joining,
                        std::size_t threads) {
  check_shards(to, shards, joining);
  const JoinPieces pieces(to, shards, joining);
  return share_work(pieces, pieces.count(), threads);
}

std::size_t join(void* to, Type host, const std::vector<Shard>& shards, Type device, const Layout& layout,
                 const MeshLayout& mesh, std::size_t threads) {
  const Joining joining(layout, mesh, JoinTypes{host, device});
  return join_shards(static_cast<std::byte*>(to), shards, joining, threads_for(joining, threads));
}

std::size_t join_raw(void* to, const std::vector<Shard>& shards, const Layout& layout, const MeshLayout& mesh,
                     std::size_t threads) {
  const Joining joining(layout, mesh, std::nullopt);
  return join_shards(static_cast<std::byte*>(to), shards, joining, threads_for(joining, threads));
}

}  // namespace readbench
