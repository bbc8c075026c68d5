#include "dispatch/backends/opencl/program.hpp"

#include <bit>

#include "base/error.hpp"

namespace readbench::opencl {

Program::Program(const Target& target, cl_context context) {
  const char* source = kernel_source;
  program_.reset(
      target.create("clCreateProgramWithSource", clCreateProgramWithSource, context, 1U, &source, nullptr));
  const cl_int status = clBuildProgram(program_.get(), 1, &target.device, "", nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    throw Failure(target.name + ": clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE",
                  {"the compiler said: " + query_text(target, "clGetProgramBuildInfo", clGetProgramBuildInfo,
                                                      program_.get(), target.device, CL_PROGRAM_BUILD_LOG)});
  }
  target.check(status, "clBuildProgram");

  // A CPU runs a work-group's items one after another, so a single item that loops over neighbouring words is
  // several times faster there.
  cl_device_type type = 0;
  target.check(clGetDeviceInfo(target.device, CL_DEVICE_TYPE, sizeof type, &type, nullptr),
               "clGetDeviceInfo");
  const bool cpu = (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU;

  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    Kernel& kernel = kernels_[i];
    kernel.handle.reset(
        target.create("clCreateKernel", clCreateKernel, program_.get(), device_kernel_names[i]));
    std::size_t most = 1;
    target.check(clGetKernelWorkGroupInfo(kernel.handle.get(), target.device, CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof most, &most, nullptr),
                 "clGetKernelWorkGroupInfo");
    const auto name = static_cast<DeviceKernel>(i);
    const bool one_thread = cpu || name == DeviceKernel::empty || name >= DeviceKernel::sum_1;
    kernel.threads = one_thread ? 1 : std::bit_floor(std::min(most, threads_per_block));
  }
}

}  // namespace readbench::opencl
