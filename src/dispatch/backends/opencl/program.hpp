// Our kernels on one OpenCL device, compiled from their source.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "dispatch/backends/opencl/api.hpp"
#include "dispatch/backends/queue/kernel_plans.hpp"

namespace readbench::opencl {

extern const char* const kernel_source;

class Program {
 public:
  struct Kernel {
    Owned<cl_kernel, clReleaseKernel> handle;
    std::size_t threads = 1;  // in a work-group
    bool launched = false;
  };

  // Throws Failure with the compiler's log.
  Program(const Target& target, cl_context context);

  Kernel& operator[](DeviceKernel kernel) { return kernels_[static_cast<std::size_t>(kernel)]; }

 private:
  Owned<cl_program, clReleaseProgram> program_;
  std::array<Kernel, device_kernel_names.size()> kernels_;
};

}  // namespace readbench::opencl
