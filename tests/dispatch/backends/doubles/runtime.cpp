// The calls of the CUDA or HIP runtime that concern devices, memory, streams and events. The toolkit's own
// header declares them, so a wrong signature does not compile.
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "dispatch/backends/doubles/machine.hpp"

using namespace readbench;
using namespace readbench::doubles;

namespace {

int runtime_version() {
  return control().runtime_version != 0 ? control().runtime_version : GPU_EITHER(CUDART_VERSION, HIP_VERSION);
}

void require_device(int device) {
  require(device >= 0 && device < control().devices, "there is no such device", GPU(ErrorInvalidDevice));
}

// The node of the calling thread's policy, if that names one.
std::optional<int> preferred_node() {
  int mode = MPOL_DEFAULT;
  std::array<std::uint64_t, 16> nodes{};
  syscall(SYS_get_mempolicy, &mode, nodes.data(), 64 * nodes.size(), nullptr, 0UL);
  if (mode != MPOL_PREFERRED && mode != MPOL_BIND) return {};
  return std::countr_zero(nodes[0]);
}

gpu::Status allocate_host(const char* name, void** memory, std::size_t bytes, unsigned flags) {
  return call(name, [&] {
    constexpr unsigned follows_policy = GPU_EITHER(0, hipHostMallocNumaUser);
    require(bytes > 0 && (flags & ~follows_policy) == 0,
            "the size is zero, or the double does not know the flags");
    control().pinned_node = flags == follows_policy ? preferred_node() : std::nullopt;
    if (bytes > Machine::device_bytes)
      throw BrokenRule{GPU_EITHER(cudaErrorMemoryAllocation, hipErrorOutOfMemory), ""};
    *memory = std::malloc(bytes);
    machine().add_host(*memory, {.bytes = bytes});
  });
}

gpu::Status free_host(const char* name, void* memory) {
  const auto body = [&] {
    machine().remove_host(memory, false);
    std::free(memory);
  };
  return call(name, body, true);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

const char* GPU(GetErrorName)(gpu::Status status) {
  if (status == GPU(ErrorNoDevice)) return GPU_PREFIX "ErrorNoDevice";
  return status == GPU(ErrorUnknown) ? GPU_PREFIX "ErrorUnknown" : GPU_PREFIX "ErrorOther";
}

const char* GPU(GetErrorString)(gpu::Status /*status*/) { return "the double's reason"; }

gpu::Status GPU(GetDeviceCount)(int* count) {
  return call(GPU_PREFIX "GetDeviceCount", [&] {
    if (control().devices == 0) throw BrokenRule{GPU(ErrorNoDevice), ""};
    *count = control().devices;
  });
}

gpu::Status GPU(SetDevice)(int device) {
  return call(GPU_PREFIX "SetDevice", [&] {
    require_device(device);
    Machine::current_device() = device;
  });
}

gpu::Status GPU(GetDeviceProperties)(gpu::Properties* properties, int device) {
  return call(GPU_PREFIX "GetDeviceProperties", [&] {
    require_device(device);
    std::snprintf(properties->name, sizeof properties->name, "Test double %d", device);
  });
}

#ifndef READBENCH_FOR_HIP
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return call("cudaDeviceGetAttribute", [&] {
    require_device(device);
    require(attribute == cudaDevAttrCanUseHostPointerForRegisteredMem,
            "the double does not know the attribute");
    *value = control().host_address_reaches_registered ? 1 : 0;
  });
}
#endif

// In capitals, as CUDA gives it.
gpu::Status GPU(DeviceGetPCIBusId)(char* text, int size, int device) {
  return call(GPU_PREFIX "DeviceGetPCIBusId", [&] {
    require_device(device);
    require(size >= 13, "the buffer is too short");
    std::snprintf(text, static_cast<std::size_t>(size), "0000:%02X:00.0", 0x3B + device);
  });
}

gpu::Status GPU(DriverGetVersion)(int* version) {
  const int driver = control().driver_version;
  return call(GPU_PREFIX "DriverGetVersion", [&] { *version = driver != 0 ? driver : runtime_version(); });
}

gpu::Status GPU(RuntimeGetVersion)(int* version) {
  return call(GPU_PREFIX "RuntimeGetVersion", [&] { *version = runtime_version(); });
}

gpu::Status GPU(Malloc)(void** memory, std::size_t bytes) {
  return call(GPU_PREFIX "Malloc", [&] { *memory = machine().allocate(bytes); });
}

gpu::Status GPU(Free)(void* memory) {
  return call(GPU_PREFIX "Free", [&] { machine().free(memory); }, true);
}

#ifdef READBENCH_FOR_HIP
hipError_t hipHostMalloc(void** memory, std::size_t bytes, unsigned flags) {
  return allocate_host("hipHostMalloc", memory, bytes, flags);
}
hipError_t hipHostFree(void* memory) { return free_host("hipHostFree", memory); }
#else
cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned flags) {
  return allocate_host("cudaHostAlloc", memory, bytes, flags);
}
cudaError_t cudaFreeHost(void* memory) { return free_host("cudaFreeHost", memory); }
#endif

gpu::Status GPU(HostRegister)(void* memory, std::size_t bytes, unsigned flags) {
  return call(GPU_PREFIX "HostRegister", [&] {
    require(memory != nullptr && bytes > 0 && flags == 0,
            "the range is empty, or the double does not know the flags");
    machine().add_host(memory, {.bytes = bytes, .registered = true});
  });
}

gpu::Status GPU(HostUnregister)(void* memory) {
  return call(GPU_PREFIX "HostUnregister", [&] { machine().remove_host(memory, true); }, true);
}

gpu::Status GPU(HostGetDevicePointer)(void** mapped, void* memory, unsigned flags) {
  return call(GPU_PREFIX "HostGetDevicePointer", [&] {
    require(flags == 0, "the flags must be zero");
    *mapped = machine().mapped_address(memory);
  });
}

gpu::Status GPU(StreamCreateWithFlags)(gpu::Stream* stream, unsigned flags) {
  return call(GPU_PREFIX "StreamCreateWithFlags", [&] {
    require(flags == GPU(StreamDefault) || flags == GPU(StreamNonBlocking), "there is no such flag");
    *stream = machine().new_handle<gpu::Stream>();
    machine().streams[*stream].device = Machine::current_device();
  });
}

gpu::Status GPU(StreamSynchronize)(gpu::Stream stream) {
  HostTime done;
  const auto status = call(GPU_PREFIX "StreamSynchronize", [&] {
    auto& queue = machine().stream(stream);
    done = std::max(std::chrono::steady_clock::now(), queue.busy_until) +
           std::chrono::nanoseconds(cost_ns("wait"));
    machine().synchronize(queue);
  });
  while (std::chrono::steady_clock::now() < done) std::this_thread::yield();
  return status;
}

gpu::Status GPU(StreamDestroy)(gpu::Stream stream) {
  const auto body = [&] {
    require(machine().stream(stream).pending.empty(), "work was not waited for");
    machine().streams.erase(stream);
    --control().live_objects;
  };
  return call(GPU_PREFIX "StreamDestroy", body, true);
}

gpu::Status GPU(EventCreate)(gpu::Event* event) {
  return call(GPU_PREFIX "EventCreate", [&] {
    *event = machine().new_handle<gpu::Event>();
    machine().events[*event].device = Machine::current_device();
  });
}

gpu::Status GPU(EventRecord)(gpu::Event event, gpu::Stream stream) {
  return call(GPU_PREFIX "EventRecord", [&] {
    auto& queue = machine().stream(stream);
    require(machine().event(event).device == queue.device, "the event is another device's");
    machine().event(event) = {.device = queue.device, .recorded = true};
    queue.pending.emplace_back([event] { machine().event(event).time_ns = machine().clock_ns; });
  });
}

gpu::Status GPU(EventElapsedTime)(float* milliseconds, gpu::Event start, gpu::Event end) {
  return call(GPU_PREFIX "EventElapsedTime", [&] {
    const auto& first = machine().event(start);
    const auto& last = machine().event(end);
    require(first.recorded && last.recorded, "an event was never recorded");
    require(first.time_ns && last.time_ns, "an event was not waited for", GPU(ErrorNotReady));
    *milliseconds =
        static_cast<float>((static_cast<double>(*last.time_ns) - static_cast<double>(*first.time_ns)) * 1e-6);
  });
}

gpu::Status GPU(EventDestroy)(gpu::Event event) {
  const auto body = [&] {
    machine().event(event);
    machine().events.erase(event);
    --control().live_objects;
  };
  return call(GPU_PREFIX "EventDestroy", body, true);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
