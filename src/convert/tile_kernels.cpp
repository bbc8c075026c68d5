#include "convert/tile_kernels.hpp"

#include <cstring>

#include "convert/tile_loops.hpp"

namespace readbench {
namespace {

// For a CPU that has none of our instruction sets.
struct ScalarGroups {
  template <Type Device, Type Host, bool>
  static void decode(std::byte* to, const Span& span) {
    for (std::size_t i = 0; i < span_values; ++i) {
      const std::byte* from = span.values[i / group_values] + i % group_values * value_bits(Device) / 8;
      std::uint32_t bits = 0;
      if constexpr (is_block(Device)) {
        std::byte value = *from;
        if (Device == Type::bfloat4_b) value = i % 2 == 0 ? value << 4 : value & std::byte{0xf0};
        bits = std::uint32_t{block_to_bf16(static_cast<std::uint8_t>(value),
                                           static_cast<std::uint8_t>(*span.exponents[i / group_values]))}
               << 16;
      } else {
        bits = load_value<Device>(from);
      }
      store_value<Host, Device>(to + bytes_of(i, Host), bits);
    }
  }

  template <Type Device, Type Host, bool>
  static void encode(std::byte* to, std::byte* exponent, const std::byte* from, const std::byte* keep) {
    std::uint32_t values[group_values];
    std::uint32_t largest = 0;
    for (std::size_t i = 0; i < group_values; ++i) {
      values[i] = load_value<Host>(from + bytes_of(i, Host)) & load_value<Host>(keep + bytes_of(i, Host));
      largest = std::max(largest, values[i] >> 23 & 0xff);
    }
    if constexpr (is_block(Device)) {
      *exponent = static_cast<std::byte>(largest);
      std::memset(to, 0, bytes_of(group_values, Device));
      for (std::size_t i = 0; i < group_values; ++i) {
        const std::size_t bit = i * value_bits(Device);
        to[bit / 8] |= std::byte{round_to_block(values[i], largest, Device)} << bit % 8;
      }
    } else {
      for (std::size_t i = 0; i < group_values; ++i)
        store_value<Device, Host>(to + bytes_of(i, Device), values[i]);
    }
  }

  static void stream_line(std::byte* to, const std::byte* from) { std::memcpy(to, from, cache_line); }
};

}  // namespace

constexpr TileKernels scalar_tiles = TileLoops<ScalarGroups>::kernels(Isa::baseline);

std::span<const TileKernels* const> all_tile_kernels() {
#if defined(__x86_64__)
  static constexpr const TileKernels* table[]{&scalar_tiles, &avx2_tiles, &avx512_tiles};
#else
  static constexpr const TileKernels* table[]{&scalar_tiles, &neon_tiles};
#endif
  return table;
}

}  // namespace readbench
