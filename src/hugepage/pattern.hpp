// Test data that is never zero and depends on position and generation, so that missing, misplaced and stale
// bytes all fail verification.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace readbench {

class Pattern {
 public:
  // Every byte differs from its value in each of the 127 generations before.
  [[nodiscard]] Pattern next() const;

  // `position` is that of the first byte.
  void fill(std::span<std::byte> memory, std::size_t position = 0) const;

  // Fills as a device would: afterwards, none of `memory` is in a cache.
  void fill_cold(std::span<std::byte> memory) const;

  // Turns bytes of an `earlier` generation into this one's, wherever they were moved to.
  void renew(std::span<std::byte> memory, Pattern earlier) const;

  // Returns the size, or throws Failure with the offset of the first wrong byte.
  std::size_t check(std::span<const std::byte> memory) const;

  // What a read kernel must find in [position, position + bytes); `position` is a multiple of 8.
  [[nodiscard]] std::uint64_t checksum(std::size_t position, std::size_t bytes) const;

  // This generation's byte for a write kernel.
  [[nodiscard]] std::byte marker() const { return static_cast<std::byte>(0x80U | generation_); }

 private:
  unsigned generation_ = 0;
};

// Like Pattern::check, against any bytes. `first` is the offset to report for the first one.
std::size_t check_equal(std::span<const std::byte> memory, std::span<const std::byte> expected,
                        std::size_t first = 0);
std::size_t check_filled(std::span<const std::byte> memory, std::byte value, std::size_t first = 0);

}  // namespace readbench
