// Cuts a join into pieces, and chooses how each piece reaches memory.
#include "readbench/join.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include "convert/joining.hpp"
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

// How the shards that lie side by side reach the result.
enum class JoinRoute {
  // Each shard by itself, straight from the kernels.
  apart,
  // The other two write whole rows of the result in order, as one stream of whole cache lines. This one takes
  // each row's parts from the shards in turn,
  gathered,
  // and this one first puts a few rows together in the cache.
  staged,
};

// Each row's ragged ends go through the cache, which only a long row can afford beside streaming stores.
constexpr std::size_t least_long_row_bytes = 4096;
constexpr std::size_t most_gathered_rows = 4096;
constexpr std::size_t most_staged_bytes = std::size_t{512} << 10;

JoinRoute route_of(const Joining& j) {
  const Geometry& g = j.geometry;
  const std::size_t row_bytes = g.layout.columns * j.host_element_bytes;
  const std::size_t across = j.placement.shards_across;
  if (!j.large || across == 1 || g.shards_across != 1 || row_bytes >= least_long_row_bytes)
    return JoinRoute::apart;
  if (!j.conversion && !g.layout.tiled && row_bytes >= line_bytes && across <= most_gathered_rows)
    return JoinRoute::gathered;
  return g.page_rows * row_bytes * across <= most_staged_bytes ? JoinRoute::staged : JoinRoute::apart;
}

// A piece is the same bytes of each shard of a group. A group is one shard, or all that lie side by side.
class JoinPieces final : public SharedWork {
 public:
  JoinPieces(std::byte* to, std::span<const Shard> shards, const Joining& joining)
      : to_(to),
        shards_(shards),
        j_(joining),
        g_(j_.geometry),
        route_(route_of(j_)),
        group_shards_(route_ == JoinRoute::apart ? 1 : j_.placement.shards_across),
        pitch_(j_.placement.pitch * j_.host_element_bytes),
        row_bytes_(g_.layout.columns * j_.host_element_bytes),
        outward_(strip_rule(j_.large)),
        strip_(strip_rule(j_.large && route_ != JoinRoute::staged)),
        conversion_(j_.conversion) {
    if (conversion_) {
      conversion_->host_pitch = pitch_;
      conversion_->streams_to_host = j_.large && route_ != JoinRoute::staged;
    }
    cut_into_pieces();
  }

  [[nodiscard]] std::size_t count() const {
    return group_pieces_ * (j_.placement.corners.size() / group_shards_);
  }

  void make_stages(std::size_t threads) {
    if (route_ != JoinRoute::staged) return;
    stage_bytes_ = round_up(piece_pages_ / g_.pages_across * g_.page_rows * pitch_, line_bytes);
    stages_ = std::make_unique_for_overwrite<std::byte[]>(threads * stage_bytes_ + line_bytes);
  }

  void run(std::size_t first, std::size_t last, std::size_t thread) const noexcept override {
    while (first < last) {
      const std::size_t piece = first % group_pieces_;
      const std::size_t pieces =
          route_ == JoinRoute::apart ? std::min(last - first, group_pieces_ - piece) : 1;
      const auto group =
          std::span(j_.placement.corners).subspan(first / group_pieces_ * group_shards_, group_shards_);
      move_bytes(group, start_of(piece), start_of(piece + pieces), thread);
      first += pieces;
    }
    if (j_.large) store_fence();
  }

 private:
  using Group = std::span<const MeshPlacement::Corner>;

  void cut_into_pieces() {
    const std::size_t page_result_bytes = g_.page_rows * g_.page_columns * j_.host_element_bytes;
    piece_pages_ = std::max<std::size_t>(j_.piece_bytes / (page_result_bytes * group_shards_), 1);
    if (route_ == JoinRoute::gathered)
      piece_pages_ = std::min(piece_pages_, most_gathered_rows / group_shards_);
    if (route_ == JoinRoute::staged) piece_pages_ /= 8;
    if (route_ != JoinRoute::apart || piece_pages_ > g_.pages_across)
      piece_pages_ = std::max<std::size_t>(piece_pages_ / g_.pages_across, 1) * g_.pages_across;
    if (route_ == JoinRoute::apart && !g_.layout.tiled)
      page_pieces_ = divide_up(page_result_bytes, j_.piece_bytes);
    group_pieces_ = divide_up(g_.pages(), piece_pages_) * page_pieces_;
  }

  // In a shard's bytes. A long row is cut between elements.
  [[nodiscard]] std::size_t start_of(std::size_t piece) const {
    const std::size_t in_page =
        piece % page_pieces_ * (j_.piece_bytes / j_.host_element_bytes) * g_.layout.element_bytes;
    return std::min(piece / page_pieces_ * piece_pages_ * g_.page_stride + in_page, g_.padded_bytes);
  }

  [[nodiscard]] const std::byte* bytes_of_shard(const MeshPlacement::Corner& corner) const {
    return static_cast<const std::byte*>(shards_[corner.shard].data);
  }

  void move_bytes(Group group, std::size_t start, std::size_t end, std::size_t thread) const {
    const std::byte* const first_shard = bytes_of_shard(group.front());
    walk_chunk({first_shard + start, end - start}, start, g_, [&](const ChunkPart& part) {
      const std::size_t place = group.front().offset + j_.placement.offset_of(part.run.row, part.run.column);
      std::byte* const to = to_ + place * j_.host_element_bytes;
      const auto offset = static_cast<std::size_t>(part.bytes.data() - first_shard);
      switch (route_) {
        case JoinRoute::apart: return move_part(to, part);
        case JoinRoute::gathered: return gather_rows(to, group, offset, part.run.rows);
        case JoinRoute::staged: return stage_rows(to, group, offset, part, thread);
      }
    });
  }

  void move_part(std::byte* to, const ChunkPart& part) const {
    if (conversion_) return decode_part(to, part, *conversion_);
    strip_part(to, pitch_, part, g_, strip_);
  }

  void gather_rows(std::byte* to, Group group, std::size_t offset, std::size_t rows) const {
    const void* starts[most_gathered_rows];
    for (std::size_t x = 0; x < group.size(); ++x) {
      const std::byte* const from = bytes_of_shard(group[x]) + offset;
      for (std::size_t y = 0; y < rows; ++y) starts[y * group.size() + x] = from + y * g_.page_stride;
    }
    outward_.kernel.join_rows(to, {.starts = starts, .count = rows * group.size(), .bytes = row_bytes_},
                              outward_.tuning);
  }

  void stage_rows(std::byte* to, Group group, std::size_t offset, ChunkPart part, std::size_t thread) const {
    std::byte* stage = stages_.get() + thread * stage_bytes_;
    stage += (line_bytes - past_line(stage)) % line_bytes;
    for (std::size_t x = 0; x < group.size(); ++x) {
      part.bytes = {bytes_of_shard(group[x]) + offset, part.bytes.size()};
      move_part(stage + x * row_bytes_, part);
    }
    const std::size_t bytes = part.run.rows * pitch_;
    if (bytes < line_bytes) return static_cast<void>(std::copy_n(stage, bytes, to));
    outward_.kernel.join_rows(to, {.first = stage, .count = 1, .bytes = bytes}, outward_.tuning);
  }

  std::byte* to_;
  std::span<const Shard> shards_;
  const Joining& j_;
  const Geometry& g_;
  JoinRoute route_;
  std::size_t group_shards_;
  std::size_t pitch_;      // these two are bytes of the result
  std::size_t row_bytes_;  // of one shard
  StripMethod outward_;    // for whole rows of the result
  StripMethod strip_;      // these two are for the parts of one shard
  std::optional<Conversion> conversion_;
  std::size_t piece_pages_ = 1;  // at most one of these two is over 1
  std::size_t page_pieces_ = 1;
  std::size_t group_pieces_ = 0;
  std::size_t stage_bytes_ = 0;
  std::unique_ptr<std::byte[]> stages_;
};

Geometry geometry_with(const Layout& layout, std::optional<JoinTypes> types) {
  return types ? Conversion(layout, types->device, types->host).geometry : geometry_of(layout);
}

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
  geometry.run_rows = geometry.batch_rows == layout.rows
                          ? std::min(geometry.run_rows, placement.unbroken_rows())
                          : geometry.run_rows;
  if (types && types->host != types->device) conversion.emplace(layout, types->device, types->host);
}

std::size_t threads_for(const Joining& joining, std::size_t most) {
  // A thread must save more time than it takes to wake, and a few of them use up the memory's bandwidth.
  constexpr std::size_t least_thread_bytes = std::size_t{2} << 20;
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
  JoinPieces pieces(to, shards, joining);
  pieces.make_stages(threads);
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
