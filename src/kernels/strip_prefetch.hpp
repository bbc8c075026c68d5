// Prefetches only the lines that hold useful bytes.
#pragma once

#include "kernels/copy_loop.hpp"
#include "kernels/geometry.hpp"

namespace readbench {

template <class Simd>
struct StripPrefetch {
  using Loop = Loops<Simd>;

  // Into L2 only: on Zen 4, prefetching a narrow tensor into L1 is up to twice as slow.
  static void range(const std::byte* from, std::size_t bytes) {
    const auto start = reinterpret_cast<std::uintptr_t>(from);
    for (auto at = start & ~(line_bytes - 1); at < start + bytes; at += line_bytes) {
      __builtin_prefetch(reinterpret_cast<const void*>(at), 0, static_cast<int>(Hint::l2));
    }
  }

  // The first `bytes` of each of a face's first `rows` rows.
  template <std::size_t FaceRow>
  [[gnu::always_inline]] static void face(const std::byte* from, std::size_t rows, std::size_t bytes) {
    const std::size_t last = (rows - 1) * FaceRow + bytes - 1;
    if (rows < face_side) return range(from, last + 1);
    Loop::template prefetch<face_side * FaceRow, Hint::l2>(from);
    Loop::template prefetch<1, Hint::l2>(from + last);
  }

  template <std::size_t FaceRow>
  [[gnu::always_inline]] static void short_tile(const std::byte* tile, std::size_t rows) {
    for (std::size_t i = 0; i / 2 * face_side < rows; ++i) {
      face<FaceRow>(tile + i * face_side * FaceRow, Loop::least(face_side, rows - i / 2 * face_side),
                    FaceRow);
    }
  }
};

}  // namespace readbench
