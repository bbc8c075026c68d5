// The loops of ttnn_passes.hpp. Each goes about its work as ttnn's does, since that decides its time.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/geometry.hpp"
#include "readback/mesh_join.hpp"

namespace readbench {

// Of one row with the columns that fill its last tile.
constexpr std::size_t tiled_row_bytes(const Geometry& tiles) {
  return round_up(tiles.layout.columns, tiles.page_columns) * tiles.layout.element_bytes;
}

// Tiles of block floats, of 8 or 4 bits, to tiles of float32. Eight values at a time are shifted left, one
// bit a round, until each has its leading one in place.
void unpack_as_ttnn(std::byte* to, std::span<const std::byte> blocks, std::size_t bits, const Geometry& g);

// Tiles to rows that keep the tiles' padding, with a call of memcpy for each row of each face.
void untilize_as_ttnn(std::byte* to, std::span<const std::byte> tiles, const Geometry& g);

// Those rows to the plain tensor. It first lists where each row starts, and then copies element by element.
void unpad_as_ttnn(std::byte* to, std::span<const std::byte> rows, const Geometry& g);

// Puts the first `elements` of the parts in their places, and works out each place from its whole index.
void assign_as_ttnn(std::byte* joined, PassInputs from, const MeshParts& parts, std::size_t elements);

}  // namespace readbench
