// Verifies a converted tensor. It shares no arithmetic with readbench::decode or the baseline's passes.
#pragma once

#include <cstddef>
#include <span>

#include "readback/host_type.hpp"
#include "scenario/device_image.hpp"

namespace readbench {

// Returns the size, or throws Failure with the offset of the first wrong byte.
std::size_t check_converted(std::span<const std::byte> delivered, HostType type, const DeviceImage& tensor);

// The same for a plain row-major tensor that need not have been converted.
inline std::size_t check_values(std::span<const std::byte> delivered, HostType type,
                                const DeviceImage& tensor) {
  return type == HostType::unchanged ? tensor.check_packed(delivered)
                                     : check_converted(delivered, type, tensor);
}

}  // namespace readbench
