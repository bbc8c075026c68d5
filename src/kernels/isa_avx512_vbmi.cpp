// The strip's loops on AVX-512 with its byte masks (BW) and byte permutes (VBMI), which Skylake-SP lacks.
#include <cstdint>

#include "kernels/avx512.hpp"
#include "kernels/strip_loop.hpp"

namespace readbench {
namespace {

struct WithVbmi;

struct Avx512Vbmi : Avx512Stores<WithVbmi> {
  template <std::size_t Piece>
  static Vector load_pieces(const std::byte* from, const std::size_t* offsets) {
    const auto half = [from](const std::size_t* at) {
      if constexpr (Piece == 32) {
        return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + at[0]));
      } else {
        return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from + at[1]),
                                   reinterpret_cast<const __m128i*>(from + at[0]));
      }
    };
    return _mm512_inserti64x4(_mm512_castsi256_si512(half(offsets)), half(offsets + 32 / Piece), 1);
  }

  struct Shift {
    Vector order;

    explicit Shift(std::size_t bytes) : order(_mm512_loadu_si512(counting_bytes.values + bytes)) {}
    Vector operator()(Vector low, Vector high) const { return _mm512_permutex2var_epi8(low, order, high); }
  };

  struct Compact {
    Vector order;
    std::uint64_t useful = 0;
    std::size_t lead;

    Compact(std::size_t pitch, std::size_t bytes, std::size_t lead_bytes) : lead(lead_bytes) {
      std::uint8_t places[sizeof(Vector)]{};
      std::size_t count = 0;
      for (std::size_t row = 0; row < 2 * sizeof(Vector); row += pitch) {
        for (std::size_t i = 0; i < bytes; ++i) {
          places[count++] = static_cast<std::uint8_t>(lead + row + i);
          useful = useful << 1 | 1;
        }
      }
      order = _mm512_loadu_si512(places);
    }

    void operator()(std::byte* to, const std::byte* from) const {
      const Vector low = _mm512_maskz_loadu_epi8(~std::uint64_t{0} << lead, from - lead);
      const Vector high = _mm512_loadu_si512(from - lead + sizeof(Vector));
      _mm512_mask_storeu_epi8(to, useful, _mm512_permutex2var_epi8(low, order, high));
    }
  };
};

}  // namespace

constinit const StripKernel avx512_strip = StripLoops<Avx512Vbmi>::kernel(Isa::avx512_vbmi);

}  // namespace readbench
