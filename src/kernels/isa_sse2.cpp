#include <emmintrin.h>

#include "kernels/copy_loop.hpp"
#include "kernels/kernels.hpp"

namespace readbench {
namespace {

struct Sse2 {
  using Vector = __m128i;

  template <bool Streaming>
  static void store(std::byte* to, Vector vector) {
    if constexpr (Streaming) {
      _mm_stream_si128(reinterpret_cast<Vector*>(to), vector);
    } else {
      _mm_storeu_si128(reinterpret_cast<Vector*>(to), vector);
    }
  }

  static void fence() { _mm_sfence(); }
};

using Loop = Loops<Sse2>;

constexpr Kernel rows[] = {
    Kernel{"sse2-regular", Role::copy, Isa::sse2, Loop::copy<tuning::regular>},
    Kernel{"sse2-stream", Role::copy, Isa::sse2, Loop::copy<tuning::stream>},
    Kernel{"sse2-mixed", Role::copy, Isa::sse2, Loop::copy<tuning::mixed>},
    Kernel{"sse2-read-prefetch", Role::read, Isa::sse2, Loop::read<tuning::regular>},
    Kernel{"sse2-write-stream", Role::write, Isa::sse2, Loop::write<tuning::stream>},
};

}  // namespace

constinit const std::span<const Kernel> sse2_kernels{rows};

}  // namespace readbench
