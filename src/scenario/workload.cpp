#include "scenario/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"
#include "scenario/nd_shards.hpp"

namespace readbench {
namespace {

[[noreturn]] void refuse_for(const std::string& cause, const std::string& nearest_flags) {
  throw UsageError(cause, {"the nearest workload that can exist:  " + nearest_flags});
}

void check_alignment(std::size_t alignment) {
  constexpr std::size_t most = 4096;
  if (std::has_single_bit(alignment) && alignment <= most) return;
  const std::size_t below = alignment == 0 ? 32 : std::bit_floor(std::min(alignment, most));
  const bool nearer_above = below < most && alignment > below + below / 2;
  throw UsageError(fmt::format("an alignment of {} B is not a power of two up to 4,096", alignment),
                   {fmt::format("the nearest that is:  --align {}", nearer_above ? 2 * below : below)});
}

void check_type_and_tile(const Workload& w) {
  if (w.encoded() && w.order != Order::tile)
    refuse_for(dtype_names(w.dtype) + " exists only in tiles", "--layout tile");
  if (element_bits(w.dtype) == 64 && w.order != Order::dense)
    refuse_for(dtype_names(w.dtype) + " exists only in dense tensors", "--layout dense");
  if (!is_tile_shape(w.tile.rows, w.tile.columns)) {
    refuse_for(fmt::format("no tile is {}x{}: one has 1, 2, 4, 8, 16 or 32 rows, and 16 or 32 columns",
                           w.tile.rows, w.tile.columns),
               fmt::format("--tile {}x{}", std::bit_ceil(std::min(w.tile.rows, tile_side)),
                           w.tile.columns <= face_side ? face_side : tile_side));
  }
}

void check_dense(const Workload& w, const Geometry& whole) {
  if (w.pitch != 0 && w.pitch < whole.page_bytes) {
    refuse_for(fmt::format("a pitch of {} B is less than a row, which takes {} B", format_count(w.pitch),
                           format_count(whole.page_bytes)),
               fmt::format("--pitch {}", whole.page_bytes));
  }
  if (w.reads > whole.height) {
    throw UsageError(fmt::format("{} cannot share {}, as each fetches whole rows", counted(w.reads, "read"),
                                 counted(whole.height, "row")),
                     {fmt::format("the nearest workload that can exist:  --reads {}", whole.height),
                      "or give a shape with more rows; a row is the last dimension"});
  }
}

// The tensor in one piece, and without its pitch.
Layout whole_layout(const Workload& w) {
  // A Layout has no element of 8 bytes. In a dense row, two of 4 bytes lie just as one would.
  const std::size_t bytes = divide_up(element_bits(w.dtype), 8);
  const std::size_t element = std::min<std::size_t>(bytes, 4);
  Layout layout{.tiled = w.order == Order::tile,
                .element_bytes = element,
                .rows = w.shape.size() > 1 ? w.shape[w.shape.size() - 2] : 1,
                .columns = w.shape.back() * (bytes / element),
                .alignment = w.alignment,
                .tile_rows = w.tile.rows,
                .tile_columns = w.tile.columns};
  for (std::size_t i = 0; i + 2 < w.shape.size(); ++i) {
    if (__builtin_mul_overflow(layout.batches, w.shape[i], &layout.batches)) layout.batches = max_bytes + 1;
  }
  return layout;
}

// Into how many shards the grid lets the rows and the columns be cut.
Sides cuts_of(const Workload& w) {
  switch (w.sharding) {
    case Sharding::height: return {w.grid.cores(), 1};
    case Sharding::width: return {1, w.grid.cores()};
    case Sharding::block:
      return w.orientation == Orientation::row ? Sides{w.grid.y, w.grid.x} : Sides{w.grid.x, w.grid.y};
    case Sharding::interleaved:
    case Sharding::nd: break;
  }
  return {1, 1};
}

Sides shard_of(const Workload& w, const Geometry& whole) {
  const Sides cuts = cuts_of(w);
  const Sides unit = whole.layout.tiled ? w.tile : Sides{1, 1};
  const Sides least{round_up(divide_up(whole.height, cuts.rows), unit.rows),
                    round_up(divide_up(whole.layout.columns, cuts.columns), unit.columns)};
  if (w.sharding == Sharding::nd) {
    check_nd_shard(w);
    return {least.rows, whole.layout.tiled ? least.columns : w.nd_shard.back()};
  }
  if (!w.shard_shape) return least;

  const auto [rows, columns] = *w.shard_shape;
  const Sides nearest{std::max(round_up(rows, unit.rows), least.rows),
                      std::max(round_up(columns, unit.columns), least.columns)};
  if (nearest == *w.shard_shape) return nearest;
  const auto fault =
      rows < least.rows || columns < least.columns
          ? fmt::format("cannot cover {} and {}, {}-sharded on a grid of {}x{}", counted(whole.height, "row"),
                        counted(whole.layout.shard_columns, "column"), sharding_names(w.sharding), w.grid.x,
                        w.grid.y)
          : fmt::format("would split a tile of {}x{}", unit.rows, unit.columns);
  refuse_for(fmt::format("shards of {}x{} {}", rows, columns, fault),
             fmt::format("--shard-shape {}x{}", nearest.rows, nearest.columns));
}

}  // namespace

Geometry Workload::geometry() const {
  check_alignment(alignment);
  check_type_and_tile(*this);
  Layout layout = whole_layout(*this);
  try {
    const Geometry whole = geometry_of(layout);
    check_dense(*this, whole);
    const Sides shard = shard_of(*this, whole);
    layout.shard_rows = shard.rows;
    layout.shard_columns = shard.columns;
    layout.pitch = pitch;
    const Geometry g = geometry_of(layout, encoded() ? block_tile_bytes(layout, element_bits(dtype)) : 0);
    const std::size_t most = max_bytes / mesh.devices();
    if (g.padded_bytes > most || (sharding == Sharding::nd && nd_read(*this, g).pages > most / g.page_stride))
      throw std::invalid_argument("its parts would take more than 2^56 bytes");
    return g;
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("the shape {} cannot exist: {}", fmt::join(shape, "x"), error.what()),
                     {"check the shape; for example: 1x1x337920x1"});
  }
}

std::size_t Workload::useful_bytes() const {
  const Geometry g = geometry();
  if (!encoded()) return g.packed_bytes;
  // Each element has its share of a tile.
  const std::size_t elements = g.packed_bytes;
  const std::size_t in_tile = tile.rows * tile.columns;
  return elements / in_tile * g.page_bytes + divide_up(elements % in_tile * g.page_bytes, in_tile);
}

std::size_t Workload::moved_bytes() const {
  const Geometry g = geometry();
  return g.padded_bytes - (reads - 1) * (g.page_stride - g.page_bytes) + unused_page_bytes();
}

std::size_t Workload::commands() const {
  if (order == Order::dense) return reads;
  return sharding == Sharding::nd ? nd_read(*this, geometry()).cores : geometry().shards();
}

std::size_t Workload::unused_page_bytes() const {
  if (sharding != Sharding::nd) return 0;
  const Geometry g = geometry();
  return nd_read(*this, g).pages * g.page_stride - g.padded_bytes;
}

bool Workload::arrives_packed() const {
  return order == Order::dense ? moved_bytes() == useful_bytes() : geometry().packed();
}

std::size_t Workload::slot_bytes() const {
  if (card) return pcie_alignment(*card);
  return alignment >= 64 ? 64 : 32;
}

std::optional<LinkRate> Workload::link_rate(bool pinned) const {
  if (!card) return {};
  return published_link_rate(*card, memory, geometry().page_stride, pinned);
}

std::vector<std::size_t> Workload::joined_shape() const {
  auto joined = shape;
  for (std::size_t axis = 0; axis < mesh.dims.size(); ++axis) {
    if (mesh.dims[axis]) joined.at(*mesh.dims[axis]) *= mesh.sides()[axis];
  }
  return joined;
}

std::optional<LinkRate> Workload::total_link_rate(bool pinned) const {
  if (!card) return {};
  return mesh_link_rate(*card, mesh.devices(), *link_rate(pinned));
}

Workload scattered_blocks(std::size_t count, std::size_t block_bytes) {
  return {{count, block_bytes}, Dtype::u8, Order::row, 1, Sharding::height, {count, 1}, true};
}

Workload dense_tensor(std::vector<std::size_t> shape, Dtype dtype, std::size_t pitch, std::size_t reads) {
  return {.shape = std::move(shape),
          .dtype = dtype,
          .order = Order::dense,
          .alignment = 1,
          .sharding = Sharding::interleaved,
          .pitch = pitch,
          .reads = reads};
}

Workload plain_bytes(std::size_t bytes) { return {{bytes}, Dtype::u8, Order::row, 1, Sharding::interleaved}; }

Grid grid_of(std::size_t cores) {
  auto y = static_cast<std::size_t>(std::sqrt(cores));
  while (cores % y != 0) --y;
  return {cores / y, y};
}

Waste waste_of(const Workload& workload) {
  const Geometry g = workload.geometry();
  const std::size_t unsharded =
      g.layout.tiled ? g.height / g.page_rows * divide_up(g.layout.columns, g.page_columns) * g.page_bytes
                     : g.packed_bytes;
  const std::size_t in_pages = (g.pages() + workload.unused_page_bytes() / g.page_stride) * g.page_bytes;
  return {.tile_bytes = unsharded - workload.useful_bytes(),
          .shard_bytes = in_pages - unsharded,
          .page_bytes = workload.moved_bytes() - in_pages};
}

}  // namespace readbench
