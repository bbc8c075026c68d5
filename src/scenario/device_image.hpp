// A workload's bytes as the device holds them, and the checks of what comes back.
#pragma once

#include <cstddef>
#include <span>

#include "hugepage/mapping.hpp"
#include "hugepage/pattern.hpp"
#include "scenario/workload.hpp"

namespace readbench {

// Stripped of its padding, the image is the pattern. The padding holds other bytes, none of them zero.
class DeviceImage {
 public:
  explicit DeviceImage(const Workload& workload);

  [[nodiscard]] const Workload& workload() const { return workload_; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] std::span<const std::byte> image() const {
    return memory_.bytes().first(geometry_.padded_bytes);
  }

  [[nodiscard]] Pattern pattern() const { return pattern_; }

  // Changes every byte.
  void renew(Pattern pattern);

  // Each returns the size, or throws Failure with the offset of the first wrong byte.
  [[nodiscard]] std::size_t check_packed(std::span<const std::byte> delivered) const;
  [[nodiscard]] std::size_t check_padded(std::span<const std::byte> delivered) const;

 private:
  void place_elements(std::span<std::byte> image) const;

  Workload workload_;
  Geometry geometry_;
  Pattern pattern_;
  Mapping memory_;
};

}  // namespace readbench
