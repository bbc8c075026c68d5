// The program of host.cpp as someone else would write it, and with the same options. It takes its buffers
// from malloc, and fills the result row by row, looking up where each piece of the row lies.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "model.hpp"

namespace {

void untilize(std::byte* to, const std::byte* from, const Tensor& tensor) {
  const std::size_t size = tensor.block_float ? sizeof(float) : tensor.bits / 8;
  const std::size_t tiles_across = tensor.shard_columns / 32;
  tensor.for_each_shard([&](std::size_t top, std::size_t left, std::size_t height, std::size_t, std::size_t) {
    const std::size_t end = std::min(left + tensor.shard_columns, tensor.columns);
    for (std::size_t y = 0; y < height && top + y < tensor.rows; ++y) {
      for (std::size_t x = 0; left + x < end; x += 16) {
        const std::size_t tile = y / 32 * tiles_across + x / 32;
        const std::size_t face = y % 32 / 16 * 2 + x % 32 / 16;
        std::memcpy(to + ((top + y) * tensor.columns + left + x) * size,
                    from + (tile * 1024 + face * 256 + y % 16 * 16) * size,
                    std::min<std::size_t>(16, end - left - x) * size);
      }
    }
    from += height * tensor.shard_columns * size;
  });
}

// A value is its code's signed magnitude, times the scale of its exponent.
void unpack(std::byte* to, const std::byte* from, const Tensor& tensor) {
  const std::size_t bits = tensor.bits;
  const std::size_t sign = std::size_t{1} << (bits - 1);
  std::array<float, 256> magnitudes{};
  std::array<float, 256> scales{};
  for (std::size_t i = 0; i < 256; ++i) {
    magnitudes[i] = std::copysign(static_cast<float>(i % sign), (i & sign) != 0 ? -1.0F : 1.0F);
    scales[i] = std::ldexp(1.0F, static_cast<int>(i) - 125 - static_cast<int>(bits));
  }
  auto* floats = reinterpret_cast<float*>(to);
  for (std::size_t page = 0, pages = tensor.pages(); page < pages; ++page) {
    const auto* tile = reinterpret_cast<const std::uint8_t*>(from) + page * tensor.page_bytes();
    for (std::size_t i = 0; i < 1024; ++i) {
      const std::uint8_t code = bits == 8 ? tile[64 + i] : tile[64 + i / 2] >> i % 2 * 4 & 15;
      *floats++ = magnitudes[code] * scales[tile[i / 16]];
    }
  }
}

void widen(std::byte* to, const std::byte* from, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    std::uint16_t half = 0;
    std::memcpy(&half, from + i * sizeof half, sizeof half);
    const std::uint32_t whole = std::uint32_t{half} << 16;
    std::memcpy(to + i * sizeof whole, &whole, sizeof whole);
  }
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, {"malloc", unpack, untilize, widen}); }
