// The figures that follow from a Layout. Plain C++17 data, so that a device kernel can take it by value.
#pragma once

#include <cstddef>

#include "readbench/strip.hpp"

namespace readbench {

inline constexpr std::size_t tile_side = 32;  // of the usual tile, which is also the largest
inline constexpr std::size_t face_side = 16;  // the columns of every face, and the most rows

constexpr std::size_t divide_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit; }
constexpr std::size_t round_up(std::size_t value, std::size_t unit) { return divide_up(value, unit) * unit; }

// The twelve shapes that tt-metal's Tile accepts.
constexpr bool is_tile_shape(std::size_t rows, std::size_t columns) {
  return rows != 0 && rows <= tile_side && (rows & (rows - 1)) == 0 &&
         (columns == face_side || columns == tile_side);
}

// A block-float tile starts with one exponent for each row of each face, padded to 16 B.
constexpr std::size_t block_exponent_bytes(const Layout& layout) {
  return round_up(layout.tile_rows * layout.tile_columns / face_side, 16);
}

// `value_bits` is 8 for bfloat8_b and 4 for bfloat4_b.
constexpr std::size_t block_tile_bytes(const Layout& layout, std::size_t value_bits) {
  return block_exponent_bytes(layout) + layout.tile_rows * layout.tile_columns * value_bits / 8;
}

struct Geometry {
  Layout layout;  // with shard_rows and shard_columns filled in

  std::size_t batch_rows;  // of one batch, with tile padding
  std::size_t height;      // of the stacked batches
  std::size_t run_rows;    // no PageRun crosses a multiple of this many stacked rows
  std::size_t shards_down;
  std::size_t shards_across;
  std::size_t page_rows;     // the tile's, or 1
  std::size_t page_columns;  // the tile's, or the shard's
  std::size_t face_rows;     // 16, or page_rows if that is less
  std::size_t pages_across;  // in one shard
  std::size_t page_bytes;
  std::size_t page_stride;   // with page padding, or the pitch
  std::size_t padded_bytes;  // with a pitch, the last page has no padding
  std::size_t packed_bytes;

  [[nodiscard]] constexpr std::size_t shards() const { return shards_down * shards_across; }
  [[nodiscard]] constexpr std::size_t pages() const {
    return height / page_rows * pages_across * shards_across;
  }

  // The pages in each shard of one row of shards. Only the last row's can be fewer.
  [[nodiscard]] constexpr std::size_t shard_pages(std::size_t down) const {
    const std::size_t left = height - down * layout.shard_rows;
    return (left < layout.shard_rows ? left : layout.shard_rows) / page_rows * pages_across;
  }

  [[nodiscard]] constexpr std::size_t shard_offset(std::size_t down, std::size_t across) const {
    return (down * shards_across * shard_pages(0) + across * shard_pages(down)) * page_stride;
  }

  [[nodiscard]] constexpr std::size_t shard_bytes(std::size_t down, std::size_t across) const {
    const bool last = down + 1 == shards_down && across + 1 == shards_across;
    return last ? padded_bytes - shard_offset(down, across) : shard_pages(down) * page_stride;
  }

  // The place of a tile's element among those of its tile.
  [[nodiscard]] constexpr std::size_t index_in_tile(std::size_t y, std::size_t x) const {
    const std::size_t face = y / face_side * (page_columns / face_side) + x / face_side;
    return (face * face_rows + y % face_side) * face_side + x % face_side;
  }

  // Where the device keeps an element. `row` counts through all batches, without padding.
  [[nodiscard]] constexpr std::size_t offset_of(std::size_t row, std::size_t column) const {
    const std::size_t stacked = row / layout.rows * batch_rows + row % layout.rows;
    const std::size_t y = stacked % layout.shard_rows;
    const std::size_t x = column % layout.shard_columns;
    const std::size_t page = y / page_rows * pages_across + x / page_columns;
    const std::size_t element = layout.tiled ? index_in_tile(y % page_rows, x % page_columns) : x;
    return shard_offset(stacked / layout.shard_rows, column / layout.shard_columns) + page * page_stride +
           element * layout.element_bytes;
  }

  // Whether what the device sends is already the plain row-major tensor.
  [[nodiscard]] constexpr bool packed() const {
    return !layout.tiled && padded_bytes == packed_bytes && (shards_across == 1 || layout.shard_rows == 1);
  }
};

// Pages that follow each other in one shard, and whose useful elements form a rectangle of the tensor.
struct PageRun {
  std::size_t pages;
  std::size_t row;  // counts through all batches, without padding
  std::size_t column;
  std::size_t rows;
  std::size_t columns;  // 0 if the pages hold only a shard's padding
};

// The longest run that starts at `page` and has at most `most` pages.
PageRun page_run(const Geometry& g, std::size_t page, std::size_t most);

// Throws std::invalid_argument unless the chunk lies within what the device sends.
void check_chunk(const Geometry& g, std::size_t offset, std::size_t bytes);

// Throws std::invalid_argument for a layout that cannot exist. A block format, whose elements are not whole
// bytes, gives its block_tile_bytes; its pages can then be counted, but its elements cannot be found.
Geometry geometry_of(const Layout& layout, std::size_t tile_bytes = 0);

}  // namespace readbench
