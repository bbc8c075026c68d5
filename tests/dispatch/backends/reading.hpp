// What the device tests and the bare-copy benchmark share: source bytes, and the loop of a readback.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "dispatch/device.hpp"

namespace readbench {

using Bytes = std::vector<std::byte>;

// Never zero, and different for each position and generation.
inline Bytes numbered_bytes(std::size_t count, std::uint64_t generation = 0) {
  Bytes bytes(count);
  std::uint64_t state = generation;
  for (auto& byte : bytes) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    byte = static_cast<std::byte>((state >> 33) % 255 + 1);
  }
  return bytes;
}

// Puts the chunks of a request without a target in their places.
class Assembler final : public ChunkSink {
 public:
  explicit Assembler(std::size_t size = 0) : bytes(size) {}

  void take(std::size_t offset, std::span<const std::byte> chunk) override {
    if (offset + chunk.size() > bytes.size())
      throw std::out_of_range("a chunk lies past the delivered bytes");
    std::ranges::copy(chunk, bytes.data() + offset);
    taken_bytes += chunk.size();
  }

  Bytes bytes;
  std::size_t taken_bytes = 0;
};

inline void read_until_landed(Device& device, const Request& request, ChunkSink& sink) {
  std::size_t first = 0;
  bool landed = false;
  do {
    first += device.submit(request, first);
    device.advance();
    landed = device.drain(sink);
  } while (first < request.extents.size() || !landed);
}

}  // namespace readbench
