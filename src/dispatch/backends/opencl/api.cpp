#include "dispatch/backends/opencl/api.hpp"

#include <array>
#include <cstdio>
#include <vector>

#include "base/error.hpp"
#include "dispatch/backends/plugin.hpp"

namespace readbench {
namespace opencl {
namespace {

// From cl_khr_icd and cl_khr_pci_bus_info, which older headers lack.
constexpr cl_int platform_not_found = -1001;
constexpr cl_device_info pci_bus_info = 0x410F;

// OpenCL has no call that describes an error.
std::string status_name(cl_int status) {
#define READBENCH_NAME(code) \
  case code: return #code
  switch (status) {
    READBENCH_NAME(CL_DEVICE_NOT_FOUND);
    READBENCH_NAME(CL_DEVICE_NOT_AVAILABLE);
    READBENCH_NAME(CL_COMPILER_NOT_AVAILABLE);
    READBENCH_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    READBENCH_NAME(CL_OUT_OF_RESOURCES);
    READBENCH_NAME(CL_OUT_OF_HOST_MEMORY);
    READBENCH_NAME(CL_PROFILING_INFO_NOT_AVAILABLE);
    READBENCH_NAME(CL_BUILD_PROGRAM_FAILURE);
    READBENCH_NAME(CL_MAP_FAILURE);
    READBENCH_NAME(CL_INVALID_VALUE);
    READBENCH_NAME(CL_INVALID_COMMAND_QUEUE);
    READBENCH_NAME(CL_INVALID_WORK_GROUP_SIZE);
    READBENCH_NAME(CL_INVALID_OPERATION);
    READBENCH_NAME(CL_INVALID_BUFFER_SIZE);
    case platform_not_found: return "CL_PLATFORM_NOT_FOUND_KHR";
    default: return "error " + std::to_string(status);
  }
#undef READBENCH_NAME
}

std::string failed_call(cl_int status, const char* call) {
  return std::string(call) + " failed: " + status_name(status);
}

void require_found(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  throw Unavailable("no opencl device: " + failed_call(status, call),
                    {"install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU; clinfo lists them"});
}

struct Found {
  cl_platform_id platform;
  cl_device_id device;
};

// In the loader's order, but CPUs last, so that opencl:0 is a GPU wherever there is one.
std::vector<Found> find_devices() {
  cl_uint count = 0;
  require_found(clGetPlatformIDs(0, nullptr, &count), "clGetPlatformIDs");
  if (count == 0) require_found(platform_not_found, "clGetPlatformIDs");
  std::vector<cl_platform_id> platforms(count);
  require_found(clGetPlatformIDs(count, platforms.data(), nullptr), "clGetPlatformIDs");

  std::vector<Found> found;
  std::vector<Found> cpus;
  cl_int reason = CL_DEVICE_NOT_FOUND;
  for (cl_platform_id platform : platforms) {
    // A driver that is installed without its hardware must not hide the others.
    const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status != CL_SUCCESS) reason = status;
    if (status != CL_SUCCESS || count == 0) continue;
    std::vector<cl_device_id> devices(count);
    require_found(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr),
                  "clGetDeviceIDs");
    for (cl_device_id device : devices) {
      cl_device_type type = 0;
      require_found(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr), "clGetDeviceInfo");
      ((type & CL_DEVICE_TYPE_CPU) != 0 ? cpus : found).push_back({platform, device});
    }
  }
  found.insert(found.end(), cpus.begin(), cpus.end());
  if (found.empty()) require_found(reason, "clGetDeviceIDs");
  return found;
}

// `verb` is Read or Write.
}  // namespace

Target::Target(std::size_t index) : name("opencl:" + std::to_string(index)) {
  const auto found = find_devices();
  if (index >= found.size()) require_found(CL_DEVICE_NOT_FOUND, "clGetDeviceIDs");
  platform = found[index].platform;
  device = found[index].device;
}

void Target::fail(cl_int status, const char* call) const {
  const std::string cause = name + ": " + failed_call(status, call);
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_INVALID_BUFFER_SIZE) {
    throw Unavailable(cause, {"choose a smaller workload; clinfo gives the device's largest allocation"});
  }
  if (status == CL_DEVICE_NOT_AVAILABLE || status == CL_COMPILER_NOT_AVAILABLE) {
    throw Unavailable(cause, {"choose another device; clinfo lists them"});
  }
  throw Failure(cause, {"check the device with clinfo and dmesg, and run again"});
}

DeviceInfo Target::describe() const {
  const auto of_device = [&](cl_device_info key) {
    return query_text(*this, "clGetDeviceInfo", clGetDeviceInfo, device, key);
  };
  const auto platform_name =
      query_text(*this, "clGetPlatformInfo", clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  DeviceInfo info{.name = name,
                  .model = of_device(CL_DEVICE_NAME),
                  .driver = of_device(CL_DRIVER_VERSION),
                  .runtime = platform_name + ", " + of_device(CL_DEVICE_VERSION),
                  .timers = {{.timer = Timer::activity}}};
  if (of_device(CL_DEVICE_EXTENSIONS).find("cl_khr_pci_bus_info") != std::string::npos) {
    std::array<cl_uint, 4> place{};  // domain, bus, device and function
    check(clGetDeviceInfo(device, pci_bus_info, sizeof place, place.data(), nullptr), "clGetDeviceInfo");
    std::array<char, 40> text{};
    std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.%x", place[0], place[1], place[2], place[3]);
    info.bus_address = text.data();
  }
  return info;
}

}  // namespace opencl

std::size_t backend::count_devices() { return opencl::find_devices().size(); }

}  // namespace readbench
