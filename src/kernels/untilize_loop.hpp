// The loops that put whole tiles into row order, for any instruction set.
#pragma once

#include "kernels/copy_loop.hpp"
#include "kernels/geometry.hpp"
#include "kernels/strip_prefetch.hpp"

namespace readbench {

template <class Simd>
class UntilizeLoops {
 public:
  // One row of tiles, all of whose columns are useful.
  struct Band {
    std::byte* to;
    std::size_t to_pitch;
    const std::byte* from;
    std::size_t page_stride;
    std::size_t rows;
    std::size_t tiles;
  };

  // Leaves its streaming stores unfenced.
  template <std::size_t Element>
  static void run(const Band& band, bool streaming, bool long_runs) {
    constexpr std::size_t tile_row = tile_side * Element;
    const std::size_t row_bytes = band.tiles * tile_row;
    const bool long_enough = row_bytes >= long_run;
    if (streaming && Loop::line_aligned(band.to, band.to_pitch | row_bytes)) {
      if (long_runs && long_enough) return untilize<Element, true, long_run / tile_row>(band);
      untilize<Element, true, 2>(band);
    } else if (streaming && long_enough) {
      long_runs ? untilize_skewed<Element, long_run>(band) : untilize_skewed<Element, 128>(band);
    } else {
      untilize<Element, false, 8>(band);
    }
  }

 private:
  using Loop = Loops<Simd>;
  using Prefetch = StripPrefetch<Simd>;

  // Bytes of one output row. Zen 3 streams shorter runs at half the speed where rows lie whole pages apart.
  static constexpr std::size_t long_run = 512;

  // Writes each output row of a block in one go, and meanwhile prefetches the matching share of the tiles
  // that lie `ahead` further on, in address order within each of `Lanes` parts. `own_ahead` does the same for
  // the output.
  template <std::size_t Element, bool Streaming, Hint Level, std::size_t Lanes = 1>
  [[gnu::always_inline]] static void untilize_block(const Band& b, std::size_t ahead, std::size_t own_ahead) {
    constexpr std::size_t face_row = face_side * Element;
    constexpr std::size_t face = face_side * face_row;
    const std::byte* next = b.from + ahead * b.page_stride;
    for (std::size_t i = 0; b.rows < tile_side && i < b.tiles; ++i) {
      Prefetch::template short_tile<face_row>(next + i * b.page_stride, b.rows);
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
                       band.page_stride,           band.rows,     Loop::least(Block, band.tiles - first)};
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
      const std::size_t tiles = Loop::least(block, band.tiles - first);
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
};

}  // namespace readbench
