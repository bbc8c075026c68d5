// Picks the loop that moves one Rectangle, for any instruction set. The loops load only lines that hold
// useful bytes.
#pragma once

#include "kernels/copy_loop.hpp"
#include "kernels/face_offsets.hpp"
#include "kernels/narrow_loop.hpp"
#include "kernels/row_loop.hpp"
#include "kernels/strip_kernels.hpp"
#include "kernels/untilize_loop.hpp"

namespace readbench {

template <class Simd>
class StripLoops {
 public:
  static constexpr StripKernel kernel(Isa isa) {
    return {isa, strip, RowLoops<Simd>::join_rows, RowLoops<Simd>::interleave_rows};
  }

 private:
  using Loop = Loops<Simd>;
  using Narrow = NarrowLoops<Simd>;

  static void strip(const Rectangle& r) {
    if (r.faces.tile_rows == 0) return rows(r);
    switch (r.faces.row_bytes) {
      case 16: return tiles<16>(r);
      case 32: return tiles<32>(r);
      default: return tiles<64>(r);
    }
  }

  static void rows(const Rectangle& r) {
    const bool narrow = r.row_bytes <= 2 * line_bytes;
    if (r.to_pitch == r.row_bytes && r.row_bytes >= line_bytes && (r.tuning.streaming || !narrow)) {
      RowLoops<Simd>::join_rows(r.to, {nullptr, r.from, r.from_pitch, r.rows, r.row_bytes}, r.tuning);
    } else if (narrow) {
      Narrow::rows(r);
    } else {
      rows_of_a_shard(r);
    }
  }

  static void rows_of_a_shard(const Rectangle& r) {
    // A row's ragged ends go through the cache, which only a long row can afford beside streaming stores.
    const bool streaming =
        r.tuning.streaming && (r.row_bytes >= 2048 || Loop::line_aligned(r.to, r.to_pitch | r.row_bytes));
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

  // A line of one-byte elements takes four faces, so a short row of them has little but ragged ends. Whole
  // tiles of that kind go faster one by one, through the cache.
  static bool has_short_ragged_rows(const Rectangle& r) {
    return r.row_bytes <= 4 * line_bytes && r.row_bytes % tile_side == 0 && r.rows >= tile_side &&
           r.faces.tile_rows == tile_side && !Loop::line_aligned(r.to, r.to_pitch | r.row_bytes);
  }

  static void short_rows_of_bytes(const Rectangle r) {
    constexpr std::size_t ahead = 8192;
    const std::byte* later = nullptr;
    for (std::size_t y = 0; y < r.rows; ++y) {
      const std::byte* from =
          r.from + y / tile_side * r.from_pitch + FaceOffsets<Simd>::row(r.faces, y % tile_side);
      if (y % tile_side == 0) later = from + ahead;
      std::byte* to = r.to + y * r.to_pitch;
      for (std::byte* const end = to + r.row_bytes; to != end;
           to += tile_side, from += r.faces.next_pair, later += tile_side) {
        __builtin_prefetch(later);
        Loop::template prefetch_for_write<1>(to + face_side * r.to_pitch);
        __builtin_memcpy(to, from, face_side);
        __builtin_memcpy(to + face_side, from + r.faces.right, face_side);
      }
    }
  }

  template <std::size_t FaceRow>
  static void tiles(const Rectangle& r) {
    constexpr std::size_t width = sizeof(typename Simd::Vector);
    const bool part_of_a_tile = r.row_bytes < 2 * FaceRow && r.row_bytes % line_bytes != 0;
    if (r.row_bytes < line_bytes || part_of_a_tile) return Narrow::template tiles<FaceRow>(r);
    if (FaceRow == face_side && has_short_ragged_rows(r)) return short_rows_of_bytes(r);
    UntilizeLoops<Simd, (FaceRow < width ? FaceRow : width)>::run(r);
  }
};

}  // namespace readbench
