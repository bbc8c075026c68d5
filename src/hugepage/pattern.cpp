#include "hugepage/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"
#include "kernels/cache.hpp"

namespace readbench {
namespace {

constexpr std::uint64_t every_byte = 0x0101010101010101;
constexpr std::size_t block_bytes = 4096;
using Words [[gnu::vector_size(16)]] = std::uint64_t;

// Hands `use` the pattern of [position, position + bytes) a block at a time, with the block's offset.
template <class Use>
void each_block(unsigned generation, std::size_t position, std::size_t bytes, Use use) {
  // A word counts in steps of 2^64 over the golden ratio, with its high bits folded down. That takes no
  // multiplication per word, so verifying keeps up with memory.
  constexpr std::uint64_t step = 0x9E3779B97F4A7C15;
  alignas(64) std::array<std::byte, block_bytes> block;
  for (std::size_t done = 0; done < bytes;) {
    const std::size_t skip = (position + done) % 8;
    const std::size_t size = std::min(block_bytes - skip, bytes - done);
    const std::uint64_t word = (position + done) / 8 + 1;
    Words count{word * step, (word + 1) * step};
#pragma GCC unroll 4
    for (std::size_t at = 0; at < skip + size; at += sizeof count, count += 2 * step) {
      const Words value = (count ^ count >> 29 ^ generation * every_byte) | 0x80 * every_byte;
      std::memcpy(block.data() + at, &value, sizeof value);
    }
    use(done, std::span<const std::byte>(block).subspan(skip, size));
    done += size;
  }
}

}  // namespace

Pattern Pattern::next() const {
  Pattern later;
  later.generation_ = (generation_ + 1) % 128;
  return later;
}

void Pattern::fill(std::span<std::byte> memory, std::size_t position) const {
  each_block(generation_, position, memory.size(),
             [&](std::size_t at, auto block) { std::memcpy(&memory[at], block.data(), block.size()); });
}

void Pattern::fill_cold(std::span<std::byte> memory) const {
  each_block(generation_, 0, memory.size(),
             [&](std::size_t at, auto block) { copy_to_dram(&memory[at], block); });
  drain_stores();
}

void Pattern::renew(std::span<std::byte> memory, Pattern earlier) const {
  const unsigned change = generation_ ^ earlier.generation_;
  std::size_t at = 0;
  for (; memory.size() - at >= sizeof(Words); at += sizeof(Words)) {
    Words words;
    std::memcpy(&words, memory.data() + at, sizeof words);
    words ^= change * every_byte;
    std::memcpy(memory.data() + at, &words, sizeof words);
  }
  for (; at < memory.size(); ++at) memory[at] ^= static_cast<std::byte>(change);
}

std::size_t Pattern::check(std::span<const std::byte> memory) const {
  each_block(generation_, 0, memory.size(),
             [&](std::size_t at, auto block) { check_equal(memory.subspan(at, block.size()), block, at); });
  return memory.size();
}

std::uint64_t Pattern::checksum(std::size_t position, std::size_t bytes) const {
  std::uint64_t sum = 0;
  each_block(generation_, position, bytes, [&](std::size_t, auto block) {
    std::uint64_t word = 0;
    for (; block.size() >= sizeof word; block = block.subspan(sizeof word)) {
      std::memcpy(&word, block.data(), sizeof word);
      sum ^= word;
    }
    word = 0;
    std::memcpy(&word, block.data(), block.size());
    sum ^= word;
  });
  return sum;
}

std::size_t check_equal(std::span<const std::byte> memory, std::span<const std::byte> expected,
                        std::size_t first) {
  if (memory.empty() || std::memcmp(memory.data(), expected.data(), memory.size()) == 0) return memory.size();
  const auto [found, wanted] = std::ranges::mismatch(memory, expected);
  throw Failure(fmt::format("wrong byte at offset {}: it is {:#04x} and should be {:#04x}",
                            first + static_cast<std::size_t>(found - memory.begin()),
                            std::to_integer<int>(*found), std::to_integer<int>(*wanted)),
                {"the kernel or the device did not deliver the source's bytes, so no time is reported"});
}

std::size_t check_filled(std::span<const std::byte> memory, std::byte value, std::size_t first) {
  std::array<std::byte, block_bytes> block;
  block.fill(value);
  for (std::size_t at = 0; at < memory.size(); at += block_bytes) {
    check_equal(memory.subspan(at, std::min(block_bytes, memory.size() - at)), block, first + at);
  }
  return memory.size();
}

}  // namespace readbench
