#include "kernels/geometry.hpp"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <stdexcept>

namespace readbench {
namespace {

void require(bool holds, const char* rule) {
  if (!holds) throw std::invalid_argument(rule);
}

// The bound leaves room to round any of these figures up.
std::size_t product(std::initializer_list<std::size_t> factors) {
  std::size_t result = 1;
  for (const auto factor : factors) {
    require(!__builtin_mul_overflow(result, factor, &result) && result <= std::size_t{1} << 56,
            "the tensor would take more than 2^56 bytes");
  }
  return result;
}

void check_tiles(const Layout& layout) {
  require(is_tile_shape(layout.tile_rows, layout.tile_columns),
          "a tile must have 1, 2, 4, 8, 16 or 32 rows, and 16 or 32 columns");
  require(layout.shard_rows % layout.tile_rows == 0 && layout.shard_columns % layout.tile_columns == 0,
          "a shard must not split a tile");
}

void check_pitch(const Layout& layout) {
  require(!layout.tiled, "a tiled tensor has no pitch");
  require(layout.shard_columns == 0 || layout.shard_columns == layout.columns,
          "a tensor with a pitch must not be sharded by columns");
  require(layout.pitch >= product({layout.columns, layout.element_bytes}),
          "the pitch must be at least the size of a row in bytes");
  require(layout.pitch % layout.alignment == 0, "the pitch must be a multiple of the alignment");
}

}  // namespace

Geometry geometry_of(const Layout& layout, std::size_t tile_bytes) {
  const std::size_t element = layout.element_bytes;
  require(element == 1 || element == 2 || element == 4, "an element must take 1, 2 or 4 bytes");
  require(layout.batches > 0 && layout.rows > 0 && layout.columns > 0, "no dimension may be zero");
  require(std::has_single_bit(layout.alignment), "the alignment must be a power of two");
  if (layout.tiled) check_tiles(layout);
  if (layout.pitch != 0) check_pitch(layout);

  Geometry g{};
  g.layout = layout;
  g.packed_bytes = product({layout.batches, layout.rows, layout.columns, element});
  g.page_rows = layout.tiled ? layout.tile_rows : 1;
  g.face_rows = std::min(g.page_rows, face_side);
  g.batch_rows = round_up(layout.rows, g.page_rows);
  g.height = product({layout.batches, g.batch_rows});
  // Without padding between them, the batches are one tall tensor.
  g.run_rows = g.batch_rows == layout.rows ? g.height : g.batch_rows;
  const std::size_t width = round_up(layout.columns, layout.tiled ? layout.tile_columns : 1);
  g.layout.shard_rows = layout.shard_rows == 0 ? g.height : std::min(layout.shard_rows, g.height);
  g.layout.shard_columns = layout.shard_columns == 0 ? width : product({layout.shard_columns});
  g.shards_down = divide_up(g.height, g.layout.shard_rows);
  g.shards_across = divide_up(width, g.layout.shard_columns);
  g.page_columns = layout.tiled ? layout.tile_columns : g.layout.shard_columns;
  g.pages_across = g.layout.shard_columns / g.page_columns;
  g.page_bytes = tile_bytes != 0 ? tile_bytes : product({g.page_rows, g.page_columns, element});
  g.page_stride = layout.pitch != 0 ? layout.pitch : round_up(g.page_bytes, layout.alignment);
  g.padded_bytes = product({g.height / g.page_rows, g.pages_across, g.shards_across, g.page_stride});
  if (layout.pitch != 0) g.padded_bytes -= g.page_stride - g.page_bytes;
  return g;
}

PageRun page_run(const Geometry& g, std::size_t page, std::size_t most) {
  const Layout& layout = g.layout;
  const std::size_t band_pages = g.shard_pages(0) * g.shards_across;
  const std::size_t down = page / band_pages;
  const std::size_t shard_pages = g.shard_pages(down);
  const std::size_t across = page % band_pages / shard_pages;
  const std::size_t in_shard = page % band_pages % shard_pages;
  const std::size_t in_row = in_shard % g.pages_across;
  const std::size_t stacked = down * layout.shard_rows + in_shard / g.pages_across * g.page_rows;
  const std::size_t column = across * layout.shard_columns + in_row * g.page_columns;

  const std::size_t padding_rows = g.batch_rows - layout.rows;
  const std::size_t row = stacked - stacked / g.run_rows * padding_rows;
  const std::size_t rows_left = g.run_rows - padding_rows - stacked % g.run_rows;

  const std::size_t wide = std::min(g.pages_across - in_row, most);
  const std::size_t tall = wide < g.pages_across ? 1
                                                 : std::min(std::min(shard_pages - in_shard, most) / wide,
                                                            divide_up(rows_left, g.page_rows));
  const std::size_t columns =
      std::min(wide * g.page_columns, layout.columns - std::min(column, layout.columns));
  return {wide * tall, row, column, std::min(tall * g.page_rows, rows_left), columns};
}

void check_chunk(const Geometry& g, std::size_t offset, std::size_t bytes) {
  require(offset <= g.padded_bytes && bytes <= g.padded_bytes - offset,
          "the chunk ends past what the device sends");
}

std::size_t padded_bytes(const Layout& layout) { return geometry_of(layout).padded_bytes; }
std::size_t packed_bytes(const Layout& layout) { return geometry_of(layout).packed_bytes; }

}  // namespace readbench
