// The loops that move one Rectangle, for any instruction set. They load only lines that hold useful bytes,
// and prefetch those, since no hardware prefetcher follows their gaps.
#pragma once

#include <type_traits>

#include "kernels/copy_loop.hpp"
#include "kernels/strip_kernels.hpp"

namespace readbench {

template <class Simd>
class StripLoops {
 public:
  static void strip(const Rectangle& r) {
    switch (r.tile_element_bytes) {
      case 1: return tiles<1>(r);
      case 2: return tiles<2>(r);
      case 4: return tiles<4>(r);
      default: return r.row_bytes <= 128 ? narrow_rows(r) : wide_rows(r);
    }
  }

 private:
  using Loop = Loops<Simd>;

  // Eight tiles of a narrow bfloat16 tensor.
  static constexpr std::size_t lines_ahead = 128;

  // Bytes of one output row. Zen 3 streams shorter runs at half the speed where rows lie whole pages apart.
  static constexpr std::size_t long_run = 512;

  static std::size_t least(std::size_t a, std::size_t b) { return a < b ? a : b; }

  // Into L2 only: on Zen 4, prefetching a narrow tensor into L1 is up to twice as slow.
  static void prefetch_range(const std::byte* from, std::size_t bytes) {
    const auto start = reinterpret_cast<std::uintptr_t>(from);
    for (auto at = start & ~(line_bytes - 1); at < start + bytes; at += line_bytes) {
      __builtin_prefetch(reinterpret_cast<const void*>(at), 0, static_cast<int>(Hint::l2));
    }
  }

  // Moves rows of `Unit` to 2 * Unit - 1 bytes as two overlapping units, with no loop or branch per row.
  template <std::size_t Unit>
  [[gnu::always_inline]] static void short_rows(std::byte* to, std::size_t to_pitch, const std::byte* from,
                                                std::size_t from_pitch, std::size_t rows, std::size_t bytes) {
    if constexpr (Unit < 16) {
      // Rows that end up side by side are gathered, so that one vector store takes the place of many.
#pragma GCC unroll 2
      for (; to_pitch == Unit && rows >= 16 / Unit;
           rows -= 16 / Unit, to += 16, from += 16 / Unit * from_pitch) {
        gather<Unit>(to, from, from_pitch);
      }
    }
    for (; rows != 0; --rows, to += to_pitch, from += from_pitch) {
      __builtin_memcpy(to, from, Unit);
      if (bytes != Unit) __builtin_memcpy(to + bytes - Unit, from + bytes - Unit, Unit);
    }
  }

  template <std::size_t Unit>
  [[gnu::always_inline]] static void gather(std::byte* to, const std::byte* from, std::size_t pitch) {
    using Half = std::conditional_t<Unit == 1, std::uint8_t, std::uint16_t>;
    using Lane =
        std::conditional_t<Unit <= 2, Half, std::conditional_t<Unit == 4, std::uint32_t, std::uint64_t>>;
    using Lanes [[gnu::vector_size(16)]] = Lane;
    Lanes lanes{};
#pragma GCC unroll 16
    for (std::size_t i = 0; i < 16 / Unit; ++i) {
      Lane lane;
      __builtin_memcpy(&lane, from + i * pitch, Unit);
      lanes[i] = lane;
    }
    __builtin_memcpy(to, &lanes, sizeof lanes);
  }

  // Calls `body` with the largest power of two in `bytes`, up to `Most`, as a constant.
  template <std::size_t Most, class Body>
  [[gnu::always_inline]] static void with_unit(std::size_t bytes, Body body) {
    if constexpr (Most > 1) {
      if (bytes < Most) return with_unit<Most / 2>(bytes, body);
    }
    body(std::integral_constant<std::size_t, Most>{});
  }

  static void narrow_rows(const Rectangle& rectangle) {
    with_unit<64>(rectangle.row_bytes, [r = rectangle](auto unit) {
      constexpr std::size_t group = 16;
      const std::size_t ahead = (2048 / r.from_pitch + 4) * r.from_pitch;
      for (std::size_t y = 0; y < r.rows; y += group) {
        const std::byte* from = r.from + y * r.from_pitch;
        const std::size_t rows = least(group, r.rows - y);
        if (r.from_pitch - r.row_bytes < line_bytes) {
          prefetch_range(from + ahead, rows * r.from_pitch);
        } else {
          for (std::size_t i = 0; i < rows; ++i) prefetch_range(from + ahead + i * r.from_pitch, r.row_bytes);
        }
        short_rows<unit()>(r.to + y * r.to_pitch, r.to_pitch, from, r.from_pitch, rows, r.row_bytes);
      }
    });
  }

  static void wide_rows(const Rectangle& r) {
    // A row's ragged ends go through the cache, which only a long row can afford beside streaming stores.
    const bool streaming = r.streaming && (r.row_bytes >= 2048 || line_aligned(r, r.row_bytes));
    for (std::size_t y = 0; y < r.rows; ++y) {
      std::byte* to = r.to + y * r.to_pitch;
      const std::byte* from = r.from + y * r.from_pitch;
      if (streaming) {
        Loop::template copy_unfenced<Tuning{.stores = Stores::streaming, .ahead = 2048, .lines = 1}>(
            to, from, r.row_bytes);
        continue;
      }
      for (std::size_t at = 0; at + line_bytes < r.row_bytes; at += line_bytes) {
        __builtin_prefetch(from + at + 2048);
        Loop::template move<false, line_bytes>(to + at, from + at);
      }
      Loop::template move<false, line_bytes>(to + r.row_bytes - line_bytes, from + r.row_bytes - line_bytes);
    }
  }

  static bool line_aligned(const Rectangle& r, std::size_t bytes) {
    return (reinterpret_cast<std::uintptr_t>(r.to) | r.to_pitch | bytes) % line_bytes == 0;
  }

  template <std::size_t Element>
  static void tiles(const Rectangle& r) {
    constexpr std::size_t tile_row = tile_side * Element;
    const std::size_t whole = r.row_bytes / tile_row;
    if (whole == 0) return edge_tiles<Element>(r, 0, r.rows, 0);
    for (std::size_t y = 0; y < r.rows; y += tile_side) {
      const Band band{
          r.to + y * r.to_pitch,        r.to_pitch, r.from + y / tile_side * r.from_pitch, r.page_stride,
          least(tile_side, r.rows - y), whole};
      const bool long_runs = r.long_runs && whole * tile_row >= long_run;
      if (r.streaming && line_aligned(r, whole * tile_row)) {
        long_runs ? untilize<Element, true, long_run / tile_row>(band) : untilize<Element, true, 2>(band);
      } else if (r.streaming && whole * tile_row >= long_run) {
        long_runs ? untilize_skewed<Element, long_run>(band) : untilize_skewed<Element, 128>(band);
      } else {
        untilize<Element, false, 8>(band);
      }
      if (r.row_bytes % tile_row != 0) edge_tiles<Element>(r, y, y + band.rows, whole);
    }
  }

  // One row of tiles, all of whose columns are useful.
  struct Band {
    std::byte* to;
    std::size_t to_pitch;
    const std::byte* from;
    std::size_t page_stride;
    std::size_t rows;
    std::size_t tiles;
  };

  // Writes each output row of a block in one go, and meanwhile prefetches the matching share of the tiles
  // that lie `ahead` further on, in address order within each of `Lanes` parts. `own_ahead` does the same for
  // the output.
  template <std::size_t Element, bool Streaming, Hint Level, std::size_t Lanes = 1>
  [[gnu::always_inline]] static void untilize_block(const Band& b, std::size_t ahead, std::size_t own_ahead) {
    constexpr std::size_t face_row = face_side * Element;
    constexpr std::size_t face = face_side * face_row;
    const std::byte* next = b.from + ahead * b.page_stride;
    for (std::size_t i = 0; b.rows < tile_side && i < b.tiles; ++i) {
      prefetch_short_tile<face_row>(next + i * b.page_stride, b.rows);
    }
    for (std::size_t y = 0; y < b.rows; ++y) {
      const std::byte* from = b.from + y / face_side * 2 * face + y % face_side * face_row;
      std::byte* to = b.to + y * b.to_pitch;
      for (std::size_t i = 0; i < b.tiles; ++i, from += b.page_stride, to += 2 * face_row) {
        if (b.rows == tile_side) {
          Loop::template prefetch<2 * face_row, Level>(next + i % Lanes * (b.tiles / Lanes) * b.page_stride);
          if (i % Lanes == Lanes - 1) next += 2 * face_row;
        }
        if (own_ahead != 0) Loop::template prefetch_for_write<2 * face_row>(to + own_ahead);
        join_faces<Streaming, face_row>(to, from, from + face);
      }
    }
  }

  // A block of two tiles stays clear of L1's set conflicts. Regular stores want a longer run in each output
  // row.
  template <std::size_t Element, bool Streaming, std::size_t Block>
  static void untilize(const Band band) {
    constexpr std::size_t tile_row = tile_side * Element;
    for (std::size_t first = 0; first < band.tiles; first += Block) {
      const Band block{band.to + first * tile_row, band.to_pitch, band.from + first * band.page_stride,
                       band.page_stride,           band.rows,     least(Block, band.tiles - first)};
      if (Streaming && Block * tile_row == long_run && block.tiles == Block) {
        untilize_block<Element, Streaming, Hint::l2, 4>(block, Block, 0);
      } else {
        untilize_block<Element, Streaming, Hint::l1>(block, Block, Streaming ? 0 : Block * tile_row);
      }
    }
  }

  // Where the output's rows start inside a line, as malloc's do, a block goes through a buffer in L1. Whole
  // lines stream out of that, and what is left of each row is carried over to the next block.
  template <std::size_t Element, std::size_t Run>
  static void untilize_skewed(const Band band) {
    constexpr std::size_t tile_row = tile_side * Element;
    constexpr std::size_t block = Run / tile_row;
    constexpr std::size_t pitch = line_bytes + Run;
    alignas(line_bytes) std::byte stage[tile_side * pitch];
    for (std::size_t first = 0; first < band.tiles; first += block) {
      const std::size_t tiles = least(block, band.tiles - first);
      const Band staged{stage + line_bytes, pitch,     band.from + first * band.page_stride,
                        band.page_stride,   band.rows, tiles};
      if (Run == long_run && tiles == block) {
        untilize_block<Element, false, Hint::l2, 4>(staged, 2 * block, 0);
      } else {
        untilize_block<Element, false, Hint::l2>(staged, 2 * block, 0);
      }
      for (std::size_t y = 0; y < band.rows; ++y) {
        std::byte* const carried = stage + y * pitch;
        const std::byte* from = carried + line_bytes;
        const std::byte* const end = from + tiles * tile_row;
        std::byte* to = band.to + y * band.to_pitch + first * tile_row;
        if (first == 0) {
          const std::size_t head = Loop::bytes_to_line(to, line_bytes);
          __builtin_memcpy(to, from, head);
          to += head, from += head;
        } else {
          const std::size_t left_over = reinterpret_cast<std::uintptr_t>(to) % line_bytes;
          to -= left_over, from -= left_over;
        }
        for (; end - from >= std::ptrdiff_t{line_bytes}; to += line_bytes, from += line_bytes) {
          Loop::template move<true, line_bytes>(to, from);
        }
        if (first + tiles == band.tiles) {
          __builtin_memcpy(to, from, static_cast<std::size_t>(end - from));
        } else {
          Loop::template move<false, line_bytes>(carried, end - line_bytes);
        }
      }
    }
  }

  template <bool Streaming, std::size_t Bytes>
  [[gnu::always_inline]] static void join_faces(std::byte* to, const std::byte* left,
                                                const std::byte* right) {
    if constexpr (Bytes < sizeof(typename Simd::Vector)) {
      Simd::template store<Streaming>(to, Simd::load_halves(left, right));
    } else {
      Loop::template move<Streaming, Bytes>(to, left);
      Loop::template move<Streaming, Bytes>(to + Bytes, right);
    }
  }

  template <std::size_t FaceRow>
  [[gnu::always_inline]] static void prefetch_face(const std::byte* face, std::size_t rows,
                                                   std::size_t bytes) {
    const std::size_t last = (rows - 1) * FaceRow + bytes - 1;
    if (rows < face_side) return prefetch_range(face, last + 1);
    Loop::template prefetch<face_side * FaceRow, Hint::l2>(face);
    Loop::template prefetch<1, Hint::l2>(face + last);
  }

  template <std::size_t FaceRow>
  [[gnu::always_inline]] static void prefetch_short_tile(const std::byte* tile, std::size_t rows) {
    for (std::size_t face = 0; face / 2 * face_side < rows; ++face) {
      prefetch_face<FaceRow>(tile + face * face_side * FaceRow, least(face_side, rows - face / 2 * face_side),
                             FaceRow);
    }
  }

  // The rightmost tile of rows [top, bottom), of which only some columns are useful. A narrow tensor has no
  // other.
  template <std::size_t Element>
  static void edge_tiles(const Rectangle& rectangle, std::size_t top, std::size_t bottom,
                         std::size_t across) {
    constexpr std::size_t face_row = face_side * Element;
    const std::size_t bytes = rectangle.row_bytes - across * 2 * face_row;
    const bool both_faces = bytes > face_row;
    const std::size_t last_bytes = both_faces ? bytes - face_row : bytes;
    const std::size_t tile_lines =
        least(tile_side, bottom - top) * face_row * (both_faces ? 2 : 1) / line_bytes + 1;
    const std::size_t ahead = across != 0 ? 0 : (lines_ahead / tile_lines + 1) * rectangle.from_pitch;

    with_unit<face_row>(last_bytes, [=, r = rectangle](auto unit) {
      const auto move_faces = [&](std::size_t y, std::size_t rows) __attribute__((always_inline)) {
        const std::byte* from =
            r.from + y / tile_side * r.from_pitch + across * r.page_stride + y % tile_side * 2 * face_row;
        std::byte* to = r.to + y * r.to_pitch + across * 2 * face_row;
        if (both_faces) {
          if (ahead != 0) prefetch_face<face_row>(from + ahead, rows, face_row);
          short_rows<face_row>(to, r.to_pitch, from, face_row, rows, face_row);
          to += face_row, from += face_side * face_row;
        }
        if (ahead != 0) prefetch_face<face_row>(from + ahead, rows, last_bytes);
        short_rows<unit()>(to, r.to_pitch, from, face_row, rows, last_bytes);
      };
      // Whole faces are unrolled. In a loop, the hardware sees a stride of one line, and follows it into the
      // gaps.
      std::size_t y = top;
      for (; bottom - y >= face_side; y += face_side) move_faces(y, face_side);
      if (y < bottom) move_faces(y, bottom - y);
    });
  }
};

}  // namespace readbench
