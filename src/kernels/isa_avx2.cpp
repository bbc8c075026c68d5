#include <immintrin.h>

#include "kernels/copy_loop.hpp"
#include "kernels/kernels.hpp"
#include "kernels/strip_loop.hpp"

namespace readbench {
namespace {

struct Avx2 {
  using Vector = __m256i;

  template <bool Streaming>
  static void store(std::byte* to, Vector vector) {
    if constexpr (Streaming) {
      _mm256_stream_si256(reinterpret_cast<Vector*>(to), vector);
    } else {
      _mm256_storeu_si256(reinterpret_cast<Vector*>(to), vector);
    }
  }

  static Vector load_halves(const std::byte* low, const std::byte* high) {
    return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(high), reinterpret_cast<const __m128i*>(low));
  }

  static void fence() { _mm_sfence(); }
};

using Loop = Loops<Avx2>;

constexpr Kernel rows[] = {
    Kernel{"avx2-plain", Role::copy, Isa::avx2, Loop::copy<tuning::plain>},
    Kernel{"avx2-regular", Role::copy, Isa::avx2, Loop::copy<tuning::regular>},
    Kernel{"avx2-regular-4pages", Role::copy, Isa::avx2, Loop::copy<tuning::regular_4pages>},
    Kernel{"avx2-stream", Role::copy, Isa::avx2, Loop::copy<tuning::stream>},
    Kernel{"avx2-stream-near", Role::copy, Isa::avx2, Loop::copy<tuning::stream_near>},
    Kernel{"avx2-stream-4pages", Role::copy, Isa::avx2, Loop::copy<tuning::stream_4pages>},
    Kernel{"avx2-stream-lanes", Role::copy, Isa::avx2, Loop::copy<tuning::stream_lanes>},
    Kernel{"avx2-mixed", Role::copy, Isa::avx2, Loop::copy<tuning::mixed>},
    Kernel{"avx2-mixed-l2", Role::copy, Isa::avx2, Loop::copy<tuning::mixed_l2>},
    Kernel{"avx2-read-plain", Role::read, Isa::avx2, Loop::read<tuning::plain>},
    Kernel{"avx2-read-prefetch", Role::read, Isa::avx2, Loop::read<tuning::regular>},
    Kernel{"avx2-read-prefetch-4pages", Role::read, Isa::avx2, Loop::read<tuning::regular_4pages>},
    Kernel{"avx2-read-plain-lanes", Role::read, Isa::avx2, Loop::read<tuning::plain_lanes>},
    Kernel{"avx2-write-regular", Role::write, Isa::avx2, Loop::write<tuning::regular>},
    Kernel{"avx2-write-stream", Role::write, Isa::avx2, Loop::write<tuning::stream>},
    Kernel{"avx2-write-mixed", Role::write, Isa::avx2, Loop::write<tuning::mixed>},
};

}  // namespace

constinit const std::span<const Kernel> avx2_kernels{rows};
constinit const StripKernel avx2_strip{Isa::avx2, StripLoops<Avx2>::strip};

}  // namespace readbench
