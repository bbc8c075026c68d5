// The innermost loops of decode and encode, which exist once for each instruction set.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "convert/values.hpp"
#include "kernels/cpu.hpp"
#include "kernels/geometry.hpp"

namespace readbench {

// A group is one row of one face: 16 values, which in a block float share an exponent. A span is two groups
// that lie side by side in the plain tensor.
inline constexpr std::size_t group_values = face_side;
inline constexpr std::size_t span_values = 2 * group_values;

inline constexpr std::size_t cache_line = 64;

inline std::size_t past_line(const std::byte* at) {
  return reinterpret_cast<std::uintptr_t>(at) % cache_line;
}

struct Span {
  const std::byte* values[2];     // of the left group and of the right one
  const std::byte* exponents[2];  // likewise; only a block float has them
};

// A mask for a span of up to 128 B, which keeps its first `bytes`.
inline const std::byte* keep_first(std::size_t bytes) {
  constexpr std::size_t most = bytes_of(span_values, Type::f32);
  alignas(cache_line) static constexpr auto ones_then_zeros = [] {
    std::array<std::byte, 2 * most> mask{};
    std::fill_n(mask.begin(), most, std::byte{0xff});
    return mask;
  }();
  return ones_then_zeros.data() + most - bytes;
}

// Where a page keeps its groups.
struct PageFormat {
  std::size_t stride;
  std::size_t rows;
  std::size_t faces_across;
  std::size_t face_rows;
  std::size_t exponent_bytes;  // before the values

  // The group's place among those of its page, which is also its exponent's.
  [[nodiscard]] constexpr std::size_t group(std::size_t y, std::size_t side) const {
    return (y / face_side * faces_across + side) * face_rows + y % face_side;
  }
};

// Some rows of a few neighbouring spans, all of which are read and written whole.
struct DecodeBlock {
  std::byte* to;
  std::size_t to_pitch;
  const std::byte* from;
  PageFormat page;
  std::size_t rows;
  std::size_t spans;
  std::size_t span_stride;
  std::size_t right_exponent;  // the bytes from a span's left exponent to its right one
  std::size_t right_values;    // likewise
  // Full tiles are prefetched in address order, a step with each span of each row. With a step of 0, each
  // group prefetches its own place in a later tile.
  std::size_t prefetch_distance;
  std::size_t prefetch_step;
  // If set, `to` is a stage that has the previous line of each row before it, and the rows go on to here.
  // They stream out as far as their last whole line, and what is left becomes that previous line.
  std::byte* drain;
  std::size_t drain_pitch;
};

// A few neighbouring tiles. All their columns are read, and those past `columns` in each become zeros.
struct EncodeBlock {
  std::byte* to;
  PageFormat page;
  const std::byte* from;
  std::size_t from_pitch;
  std::size_t rows;  // those after them are not read, and become zeros
  std::size_t columns;
  std::size_t tiles;
  const std::byte* next;  // the next block's `from`, to prefetch
};

// A `streaming` loop needs every line that it writes to be whole and aligned, and leaves its stores unfenced.
template <class Block>
struct BlockLoops {
  void (*regular)(const Block&);
  void (*streaming)(const Block&);  // may be null
};

struct TileKernels {
  Isa isa;
  BlockLoops<DecodeBlock> (*decode)(Type device, Type host);  // for types that differ
  BlockLoops<EncodeBlock> (*encode)(Type device, Type host);
  void (*stream_lines)(std::byte* to, const std::byte* from, std::size_t lines);
};

extern const TileKernels scalar_tiles, avx2_tiles, avx512_tiles, neon_tiles;

// Those of this build, usable here or not, with the widest last.
std::span<const TileKernels* const> all_tile_kernels();

}  // namespace readbench
