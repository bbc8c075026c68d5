// The device kernels, as GPU(LaunchKernel) takes them. They are C++17, and built by nvcc or hipcc.
#pragma once

#include <cstddef>

namespace readbench::gpu {

// `index` is that of a DeviceKernel.
const void* kernel_address(std::size_t index);

}  // namespace readbench::gpu
