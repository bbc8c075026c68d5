#include "dispatch/backends/gpu/context.hpp"

#include <array>
#include <cstdlib>
#include <limits>
#include <string_view>

#include "base/error.hpp"
#include "base/files.hpp"
#include "dispatch/backends/plugin.hpp"

namespace readbench {
namespace {

// HIP 5 gives the name of an error as its description too.
std::string reason_of(gpu::Status status, const char* call) {
  const std::string name = GPU(GetErrorName)(status);
  const std::string text = GPU(GetErrorString)(status);
  return std::string(call) + " failed: " + (text == name ? name : text + " (" + name + ")");
}

std::string way_to_a_device([[maybe_unused]] gpu::Status status) {
#ifdef READBENCH_FOR_HIP
  return "check that rocminfo lists a GPU, that you may open /dev/kfd, and HIP_VISIBLE_DEVICES";
#else
  int driver = 0;
  if (status != cudaErrorInsufficientDriver || cudaDriverGetVersion(&driver) != cudaSuccess) {
    return "check that nvidia-smi lists a GPU, and CUDA_VISIBLE_DEVICES";
  }
  if (driver == 0) return "no NVIDIA driver is installed: install one, or give the container the GPU";
  return "the driver supports " + gpu::version_text(driver) + ": update it to one for " +
         gpu::version_text(CUDART_VERSION) + ", or build with an older toolkit";
#endif
}

bool lacks_kernel_image(gpu::Status status) {
  return status == GPU_EITHER(cudaErrorNoKernelImageForDevice, hipErrorNoBinaryForGpu) ||
         status == GPU_EITHER(cudaErrorUnsupportedPtxVersion, hipErrorSharedObjectInitFailed) ||
         status == GPU(ErrorInvalidDeviceFunction);
}

// By the settings that ROCm's runtime reads. The size's default is 0 up to ROCm 6.3.
[[maybe_unused]] std::size_t largest_blit_bytes(int runtime) {
  const char* const engines = std::getenv("HSA_ENABLE_SDMA");
  if (engines != nullptr && std::string_view(engines) == "0") return std::numeric_limits<std::size_t>::max();
  const char* const chosen_kib = std::getenv("GPU_FORCE_BLIT_COPY_SIZE");
  if (chosen_kib != nullptr) return std::strtoull(chosen_kib, nullptr, 10) << 10;
  return runtime >= 60'400'000 ? 16 << 10 : 0;
}

}  // namespace

std::size_t backend::count_devices() {
  int count = 0;
  auto status = GPU(GetDeviceCount)(&count);
  if (status == GPU(Success) && count > 0) return static_cast<std::size_t>(count);
  if (status == GPU(Success)) status = GPU(ErrorNoDevice);
  throw Unavailable("no " GPU_PREFIX " device: " + reason_of(status, GPU_PREFIX "GetDeviceCount"),
                    {way_to_a_device(status)});
}

void gpu::Context::fail(Status status, const char* call) const {
  const std::string cause = name() + ": " + reason_of(status, call);
  if (status == GPU_EITHER(cudaErrorMemoryAllocation, hipErrorOutOfMemory)) {
    throw Unavailable(cause, {"choose a smaller workload, or free some memory on the device and the host"});
  }
  if (lacks_kernel_image(status)) {
    throw Unavailable(
        cause, {"add this GPU to READBENCH_" GPU_EITHER("CUDA", "HIP") "_ARCHITECTURES, and build again"});
  }
  if (status == GPU(ErrorNotSupported)) {
    throw Unavailable(cause,
                      {"this device or its driver lacks the call: choose another mode or --host-memory"});
  }
#ifndef READBENCH_FOR_HIP
  if (status == cudaErrorDevicesUnavailable) {
    throw Unavailable(cause, {"another process has the GPU to itself: see the compute mode in nvidia-smi"});
  }
#endif
  throw Failure(cause,
                {"check the device with " GPU_EITHER("nvidia-smi", "rocm-smi") " and dmesg, and run again"});
}

DeviceInfo gpu::Context::describe() const {
  Properties properties{};
  std::array<char, 32> bus{};
  int driver = 0;
  int runtime = 0;
  GPU_CALL(*this, GetDeviceProperties, &properties, index_);
  GPU_CALL(*this, DeviceGetPCIBusId, bus.data(), static_cast<int>(bus.size()), index_);
  GPU_CALL(*this, DriverGetVersion, &driver);
  GPU_CALL(*this, RuntimeGetVersion, &runtime);

  // The runtime knows only the level of the driver's interface. The kernel module knows the release.
  const auto release = read_system_file("/sys/module/" GPU_EITHER("nvidia", "amdgpu") "/version");
  DeviceInfo info{.name = name(),
                  .model = properties.name,
                  .driver = release ? *release + " (" + version_text(driver) + ")" : version_text(driver),
                  .runtime = version_text(runtime),
                  .bus_address = lower(bus.data())};
#ifdef READBENCH_FOR_HIP
  info.copy_2d_unit_bytes = 4;
  info.largest_kernel_copy_bytes = largest_blit_bytes(runtime);
  info.batch_is_a_loop = runtime < 71'400'000;
#endif
#if GPU_HAS_BATCH
  if (GPU_EITHER(driver >= 12080, runtime >= 70'100'000)) info.modes.push_back(Mode::batch_api);
#endif
  info.modes.push_back(Mode::graph);
  return info;
}

bool gpu::Context::batches_take_host_addresses() const {
  int same_address = 1;
#ifndef READBENCH_FOR_HIP
  GPU_CALL(*this, DeviceGetAttribute, &same_address, cudaDevAttrCanUseHostPointerForRegisteredMem, index_);
#endif
  return same_address != 0;
}

}  // namespace readbench
