// A program with a slow readback, and no need of an accelerator. It keeps each frame in new std::vectors, and
// goes through the tiles in the order in which they arrive.
//
//   slow_readback                             337920x1 bf16, tiled, in 64 shards: UNet Shallow's output
//   slow_readback --fix strip-fused,reuse-destination
//   slow_readback --rows 32 --columns 128256 --shard-rows 0 --dtype bfloat8_b --to f32 --fix convert-fused
//   slow_readback --weights 0                 a bare loop, which has loaded no model before its first frame
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "model.hpp"

namespace {

template <class Element>
void untilize_as(std::byte* to, const std::byte* from, const Tensor& tensor) {
  const auto* face = reinterpret_cast<const Element*>(from);
  const auto copy_face = [&, rows = tensor.rows, columns = tensor.columns](std::size_t top,
                                                                           std::size_t left) {
    for (std::size_t y = 0; y < 16 && top + y < rows && left < columns; ++y) {
      Element* row = reinterpret_cast<Element*>(to) + (top + y) * columns + left;
      if (left + 16 <= columns) {
        std::memcpy(row, face + 16 * y, 16 * sizeof(Element));
      } else {
        for (std::size_t x = 0; x < columns - left; ++x) row[x] = face[16 * y + x];
      }
    }
    face += 256;
  };
  tensor.for_each_shard([&](std::size_t top, std::size_t left, std::size_t height, std::size_t, std::size_t) {
    for (std::size_t y = top; y < top + height; y += 32) {
      for (std::size_t x = left; x < left + tensor.shard_columns; x += 32) {
        for (std::size_t quarter = 0; quarter < 4; ++quarter)
          copy_face(y + quarter / 2 * 16, x + quarter % 2 * 16);
      }
    }
  });
}

void untilize(std::byte* to, const std::byte* from, const Tensor& tensor) {
  if (tensor.block_float || tensor.bits == 32) return untilize_as<std::uint32_t>(to, from, tensor);
  if (tensor.bits == 16) return untilize_as<std::uint16_t>(to, from, tensor);
  untilize_as<std::uint8_t>(to, from, tensor);
}

// Tiles of block floats to tiles of floats.
template <unsigned Bits>
void unpack_as(std::byte* to, const std::byte* from, const Tensor& tensor) {
  for (std::size_t page = 0, pages = tensor.pages(); page < pages; ++page) {
    const auto* tile = reinterpret_cast<const std::uint8_t*>(from) + page * tensor.page_bytes();
    for (std::size_t group = 0; group < 64; ++group) {
      const auto scale = std::bit_cast<float>((tile[group] + 2U - Bits) << 23);
      std::array<std::uint8_t, 16> codes{};
      for (std::size_t i = 0; i < 2 * Bits; ++i) {
        const std::uint8_t byte = tile[64 + group * 2 * Bits + i];
        if constexpr (Bits == 8) {
          codes[i] = byte;
        } else {
          codes[2 * i] = byte % 16;
          codes[2 * i + 1] = byte / 16;
        }
      }
      auto* floats = reinterpret_cast<std::uint32_t*>(to) + page * 1024 + group * 16;
      for (std::size_t i = 0; i < 16; ++i) {
        const float magnitude = static_cast<float>(codes[i] % (1 << (Bits - 1))) * scale;
        floats[i] = std::bit_cast<std::uint32_t>(magnitude) |
                    static_cast<std::uint32_t>(codes[i] >> (Bits - 1)) << 31;
      }
    }
  }
}

void unpack(std::byte* to, const std::byte* from, const Tensor& tensor) {
  (tensor.bits == 8 ? unpack_as<8> : unpack_as<4>)(to, from, tensor);
}

void widen(std::byte* to, const std::byte* from, std::size_t count) {
  const auto* halves = reinterpret_cast<const std::uint16_t*>(from);
  std::transform(halves, halves + count, reinterpret_cast<std::uint32_t*>(to),
                 [](std::uint32_t half) { return half << 16; });
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, {"vector", unpack, untilize, widen}); }
