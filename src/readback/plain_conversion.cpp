#include "readback/plain_conversion.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "readback/vectorised.hpp"

namespace readbench {
namespace {

template <class To, class From, class Convert>
void map_values(std::byte* __restrict to, const std::byte* __restrict from, std::size_t count,
                Convert convert) {
  for (std::size_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, from + i * sizeof value, sizeof value);
    const auto result = static_cast<To>(convert(value));
    std::memcpy(to + i * sizeof result, &result, sizeof result);
  }
}

std::uint32_t nearest_bf16(std::uint32_t bits) {
  const bool nan = static_cast<std::int32_t>(bits & 0x7FFFFFFF) > 0x7F800000;
  return nan ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// The magnitude as a float, with the shared exponent added to its own. A value that underflows is +0.
std::uint32_t unpacked_bits(std::uint32_t byte, std::int32_t exponent) {
  const auto magnitude = static_cast<std::int32_t>(byte & 0x7F);
  const auto plain = std::bit_cast<std::int32_t>(static_cast<float>(magnitude));
  const std::int32_t scaled = plain + (exponent - 133) * (1 << 23);
  const std::uint32_t sign = (byte & 0x80) << 24;
  const std::uint32_t nonzero = scaled < 0 ? 0 : sign | static_cast<std::uint32_t>(scaled);
  return magnitude == 0 ? sign : nonzero;
}

template <class To>
void unpack_values(std::byte* __restrict to, const std::byte* __restrict values,
                   const std::uint8_t* __restrict exponents, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto bits = unpacked_bits(std::to_integer<std::uint32_t>(values[i]), exponents[i]);
    const auto result = static_cast<To>(bits >> (32 - 8 * sizeof(To)));
    std::memcpy(to + i * sizeof result, &result, sizeof result);
  }
}

// Each value first gets its own byte and its own exponent, as a loop over only 16 vectorises badly.
template <class To>
void unpack_each_tile(std::byte* to, std::span<const std::byte> tiles, bool nibbles, const Geometry& g) {
  const std::size_t count = g.page_rows * g.page_columns;
  const std::size_t exponent_bytes = block_exponent_bytes(g.layout);
  std::array<std::byte, tile_side * tile_side> widened{};
  std::array<std::uint8_t, tile_side * tile_side> exponents{};
  for (std::size_t at = 0; at < tiles.size(); at += g.page_stride) {
    const std::byte* values = &tiles[at + exponent_bytes];
    if (nibbles) {
      map_values<std::uint16_t, std::uint8_t>(widened.data(), values, count / 2, [](std::uint32_t pair) {
        return (pair & 0x0F) << 4 | (pair & 0xF0) << 8;
      });
      values = widened.data();
    }
    for (std::size_t group = 0; group < count / face_side; ++group)
      std::memset(&exponents[group * face_side], std::to_integer<int>(tiles[at + group]), face_side);
    unpack_values<To>(to, values, exponents.data(), count);
    to += count * sizeof(To);
  }
}

}  // namespace

void convert_values(std::byte* to, HostType type, std::span<const std::byte> values) {
  run_vectorised([=] {
    if (type == HostType::f32) {
      map_values<std::uint32_t, std::uint16_t>(to, values.data(), values.size() / 2,
                                               [](std::uint32_t bits) { return bits << 16; });
    } else {
      map_values<std::uint16_t, std::uint32_t>(to, values.data(), values.size() / 4,
                                               [](std::uint32_t bits) { return nearest_bf16(bits); });
    }
  });
}

void narrow_values(std::byte* to, std::span<const std::byte> values) {
  run_vectorised([=] {
    map_values<std::uint16_t, std::uint32_t>(to, values.data(), values.size() / 4,
                                             [](std::uint32_t bits) { return bits >> 16; });
  });
}

void unpack_tiles(std::byte* to, HostType type, std::span<const std::byte> tiles, Dtype dtype,
                  const Geometry& geometry) {
  run_vectorised([=] {
    if (type == HostType::f32) {
      unpack_each_tile<std::uint32_t>(to, tiles, dtype == Dtype::bf4_b, geometry);
    } else {
      unpack_each_tile<std::uint16_t>(to, tiles, dtype == Dtype::bf4_b, geometry);
    }
  });
}

}  // namespace readbench
