#include "tensor/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "base/error.hpp"
#include "base/units.hpp"

namespace readbench {
namespace {

constexpr std::size_t tile_elements = tile_side * tile_side;

std::size_t element_bytes_of(Dtype dtype) {
  switch (dtype) {
    case Dtype::f32:
    case Dtype::u32:
    case Dtype::i32: return 4;
    case Dtype::bf16:
    case Dtype::f16:
    case Dtype::u16:
    case Dtype::i16: return 2;
    default: return 1;
  }
}

// A byte of exponent for every 16 elements, and then 8 or 4 bits each. 0 for the other types.
std::size_t encoded_tile_bytes(Dtype dtype) {
  return dtype == Dtype::bf8_b ? 1088 : dtype == Dtype::bf4_b ? 576 : 0;
}

void check_rules(const Workload& w) {
  if (!std::has_single_bit(w.alignment) || w.alignment > 4096) {
    const std::size_t below = std::bit_floor(std::clamp<std::size_t>(w.alignment, 1, 4096));
    const bool above = below < 4096 && w.alignment > below + below / 2;
    throw UsageError(fmt::format("an alignment of {} B is not a power of two up to 4,096", w.alignment),
                     {fmt::format("the nearest that is:  --align {}", w.alignment == 0 ? 32
                                                                      : above          ? 2 * below
                                                                                       : below)});
  }
  if (w.encoded() && w.order == Order::row) {
    throw UsageError(dtype_names(w.dtype) + " exists only in tiles",
                     {"the nearest workload that can exist:  --layout tile"});
  }
  if (w.sharding != Sharding::width || w.order != Order::tile) return;
  const std::size_t tiles = divide_up(w.shape.back(), tile_side);
  if (w.grid.cores() > tiles) {
    throw UsageError(
        fmt::format("width shards of {} on {} cores would split a tile, which is 32 columns wide",
                    counted(w.shape.back(), "column"), w.grid.cores()),
        {fmt::format("the nearest workload that can exist:  --cores {}", tiles),
         "or keep the cores with:               --layout row"});
  }
}

}  // namespace

Geometry Workload::geometry() const {
  check_rules(*this);
  Layout layout{.tiled = order == Order::tile,
                .element_bytes = element_bytes_of(dtype),
                .rows = shape.size() > 1 ? shape[shape.size() - 2] : 1,
                .columns = shape.back(),
                .alignment = alignment};
  for (std::size_t i = 0; i + 2 < shape.size(); ++i) {
    if (__builtin_mul_overflow(layout.batches, shape[i], &layout.batches)) layout.batches = max_bytes + 1;
  }
  try {
    const Geometry whole = geometry_of(layout);
    const auto share = [&](std::size_t size, std::size_t ways) {
      return round_up(divide_up(size, ways), whole.page_rows);
    };
    if (sharding == Sharding::height) layout.shard_rows = share(whole.height, grid.cores());
    if (sharding == Sharding::width) layout.shard_columns = share(layout.columns, grid.cores());
    if (sharding == Sharding::block) {
      layout.shard_rows = share(whole.height, grid.y);
      layout.shard_columns = share(layout.columns, grid.x);
    }
    return geometry_of(layout, encoded_tile_bytes(dtype));
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("the shape {} cannot exist: {}", fmt::join(shape, "x"), error.what()),
                     {"check the shape; for example: 1x1x337920x1"});
  }
}

std::size_t Workload::useful_bytes() const {
  const std::size_t bytes = geometry().packed_bytes;
  if (!encoded()) return bytes;
  const std::size_t tile = encoded_tile_bytes(dtype);
  return bytes / tile_elements * tile + divide_up(bytes % tile_elements * tile, tile_elements);
}

Workload scattered_blocks(std::size_t count, std::size_t block_bytes) {
  return {{count, block_bytes}, Dtype::u8, Order::row, 1, Sharding::height, {count, 1}, true};
}

Workload plain_bytes(std::size_t bytes) { return {{bytes}, Dtype::u8, Order::row, 1, Sharding::interleaved}; }

Grid grid_of(std::size_t cores) {
  auto y = static_cast<std::size_t>(std::sqrt(cores));
  while (cores % y != 0) --y;
  return {cores / y, y};
}

Waste waste_of(const Workload& workload) {
  const Geometry g = workload.geometry();
  const std::size_t pages = g.padded_bytes / g.page_stride;
  const std::size_t unsharded =
      g.layout.tiled ? g.height / tile_side * divide_up(g.layout.columns, tile_side) * g.page_bytes
                     : g.packed_bytes;
  return {.tile_bytes = unsharded - workload.useful_bytes(),
          .shard_bytes = pages * g.page_bytes - unsharded,
          .page_bytes = pages * (g.page_stride - g.page_bytes)};
}

}  // namespace readbench
