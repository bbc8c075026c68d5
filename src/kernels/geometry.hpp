// The figures that follow from a Layout. Plain C++17 data, so that a device kernel can take it by value.
#pragma once

#include <cstddef>

#include "readbench/strip.hpp"

namespace readbench {

inline constexpr std::size_t tile_side = 32;
inline constexpr std::size_t face_side = 16;

constexpr std::size_t divide_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit; }
constexpr std::size_t round_up(std::size_t value, std::size_t unit) { return divide_up(value, unit) * unit; }

struct Geometry {
  Layout layout;  // with shard_rows and shard_columns filled in

  std::size_t batch_rows;  // of one batch, with tile padding
  std::size_t height;      // of the stacked batches
  std::size_t shards_down;
  std::size_t shards_across;
  std::size_t page_rows;     // 32 or 1
  std::size_t page_columns;  // 32 or the shard's
  std::size_t pages_across;  // in one shard
  std::size_t page_bytes;
  std::size_t page_stride;  // with page padding
  std::size_t padded_bytes;
  std::size_t packed_bytes;

  [[nodiscard]] constexpr std::size_t shards() const { return shards_down * shards_across; }

  // The pages in each shard of one row of shards. Only the last row's can be fewer.
  [[nodiscard]] constexpr std::size_t shard_pages(std::size_t down) const {
    const std::size_t left = height - down * layout.shard_rows;
    return (left < layout.shard_rows ? left : layout.shard_rows) / page_rows * pages_across;
  }

  [[nodiscard]] constexpr std::size_t shard_offset(std::size_t down, std::size_t across) const {
    return (down * shards_across * shard_pages(0) + across * shard_pages(down)) * page_stride;
  }

  // Where the device keeps an element. `row` counts through all batches, without padding.
  [[nodiscard]] constexpr std::size_t offset_of(std::size_t row, std::size_t column) const {
    const std::size_t stacked = row / layout.rows * batch_rows + row % layout.rows;
    const std::size_t y = stacked % layout.shard_rows;
    const std::size_t x = column % layout.shard_columns;
    const std::size_t page = y / page_rows * pages_across + x / page_columns;
    const std::size_t face = y % tile_side / face_side * 2 + x % tile_side / face_side;
    const std::size_t element =
        layout.tiled ? (face * face_side + y % face_side) * face_side + x % face_side : x;
    return shard_offset(stacked / layout.shard_rows, column / layout.shard_columns) + page * page_stride +
           element * layout.element_bytes;
  }

  // Whether what the device sends is already the plain row-major tensor.
  [[nodiscard]] constexpr bool packed() const {
    return !layout.tiled && padded_bytes == packed_bytes && (shards_across == 1 || layout.shard_rows == 1);
  }
};

// Throws std::invalid_argument for a layout that cannot exist. A block format, whose tiles are not 1,024
// whole elements, gives its `tile_bytes`; its pages can then be counted, but its elements cannot be found.
Geometry geometry_of(const Layout& layout, std::size_t tile_bytes = 0);

}  // namespace readbench
