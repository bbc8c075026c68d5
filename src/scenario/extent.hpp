// One piece of a read: `rows` runs of `row_bytes`, from the device's memory to a place in what is delivered.
#pragma once

#include <cstddef>

namespace readbench {

struct Extent {
  std::size_t offset = 0;  // in the device's memory
  std::size_t target_offset = 0;
  std::size_t row_bytes = 0;
  std::size_t rows = 1;          // more than one only for a 2D copy
  std::size_t pitch = 0;         // between rows in the device's memory; at least row_bytes in a 2D copy
  std::size_t target_pitch = 0;  // likewise

  [[nodiscard]] constexpr std::size_t bytes() const { return row_bytes * rows; }
};

}  // namespace readbench
