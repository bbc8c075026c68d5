// The OpenCL layer behind `readbench record`: the loader's entry points, and the queues.
#include "inspect/layer/layer.hpp"

#include <CL/cl_layer.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

namespace readbench::inspect {
namespace {

const std::string* log_folder = nullptr;
std::atomic<int> loaders = 0;  // that have set the layer up
std::atomic<Recording*> current_recording = nullptr;

cl_int answer(const void* value, std::size_t bytes, std::size_t room, void* to, std::size_t* bytes_out) {
  if (to != nullptr && room < bytes) return CL_INVALID_VALUE;
  if (to != nullptr && bytes > 0) std::memcpy(to, value, bytes);
  if (bytes_out != nullptr) *bytes_out = bytes;
  return CL_SUCCESS;
}

// The device's times need profiling, which the program is not to see.
cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                              cl_int* status) {
  auto* queue = driver.clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status);
  if (queue == nullptr) queue = driver.clCreateCommandQueue(context, device, properties, status);
  if (queue != nullptr) recording().add_queue(queue, {(properties & CL_QUEUE_PROFILING_ENABLE) != 0});
  return queue;
}

cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                              const cl_queue_properties* properties, cl_int* status) {
  Recording::AskedProperties asked;
  std::vector<cl_queue_properties> profiled{CL_QUEUE_PROPERTIES, 0};
  for (const auto* pair = properties; pair != nullptr && pair[0] != 0; pair += 2) {
    asked.list.insert(asked.list.end(), pair, pair + 2);
    if (pair[0] == CL_QUEUE_PROPERTIES) {
      profiled[1] = pair[1];
    } else {
      profiled.insert(profiled.end(), pair, pair + 2);
    }
  }
  if (properties != nullptr) asked.list.push_back(0);
  asked.profiling = (profiled[1] & CL_QUEUE_PROFILING_ENABLE) != 0;
  profiled[1] |= CL_QUEUE_PROFILING_ENABLE;
  profiled.push_back(0);
  auto* queue = driver.clCreateCommandQueueWithProperties(context, device, profiled.data(), status);
  if (queue == nullptr)
    queue = driver.clCreateCommandQueueWithProperties(context, device, properties, status);
  if (queue != nullptr) recording().add_queue(queue, std::move(asked));
  return queue;
}

cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info what, std::size_t room, void* to,
                      std::size_t* bytes_out) {
  const cl_int status =
      driver.clGetCommandQueueInfo(queue, what, what == CL_QUEUE_PROPERTIES_ARRAY ? 0 : room,
                                   what == CL_QUEUE_PROPERTIES_ARRAY ? nullptr : to, bytes_out);
  if (status != CL_SUCCESS || (what != CL_QUEUE_PROPERTIES && what != CL_QUEUE_PROPERTIES_ARRAY))
    return status;
  const auto asked = recording().asked_properties(queue);
  if (what == CL_QUEUE_PROPERTIES_ARRAY)
    return answer(asked.list.data(), asked.list.size() * sizeof(cl_queue_properties), room, to, bytes_out);
  if (to != nullptr && !asked.profiling)
    *static_cast<cl_command_queue_properties*>(to) &= ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  return status;
}

cl_int release_queue(cl_command_queue queue) {
  recording().collect();
  return driver.clReleaseCommandQueue(queue);
}

void intercept_queues() {
  intercepted.clCreateCommandQueue = create_queue;
  intercepted.clCreateCommandQueueWithProperties = create_queue_with_properties;
  intercepted.clGetCommandQueueInfo = get_queue_info;
  intercepted.clReleaseCommandQueue = release_queue;
}

}  // namespace

// Made on first use, so that a process that only lists devices, or forks to exec, leaves no log.
Recording& recording() {
  Recording* known = current_recording.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto* made = new Recording(driver, *log_folder);
  if (!current_recording.compare_exchange_strong(known, made, std::memory_order_acq_rel)) {
    delete made;
    return *known;
  }
  // The driver is loaded by now, so this runs before its own handlers.
  std::atexit([] {
    if (auto* last = current_recording.load()) last->collect();
  });
  return *made;
}

}  // namespace readbench::inspect

// NOLINTBEGIN(readability-identifier-naming): OpenCL chose the names.
extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                std::size_t param_value_size,
                                                                void* param_value,
                                                                std::size_t* param_value_size_ret) {
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  return readbench::inspect::answer(&version, sizeof version, param_value_size, param_value,
                                    param_value_size_ret);
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint num_entries,
                                                             const cl_icd_dispatch* target_dispatch,
                                                             cl_uint* num_entries_ret,
                                                             const cl_icd_dispatch** layer_dispatch_ret) {
  using namespace readbench::inspect;
  const char* folder = std::getenv(log_folder_variable);
  if (folder == nullptr) return CL_INVALID_OPERATION;
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof driver / sizeof(void*));
  *layer_dispatch_ret = &intercepted;
  // Listed twice, the layer would log each call twice.
  if (loaders > 0 && target_dispatch->clFinish == intercepted.clFinish) return CL_INVALID_OPERATION;
  // A process may have two loaders, since a Python wheel brings its own. Either leads to an object's driver.
  if (loaders++ > 0) return CL_SUCCESS;
  std::memcpy(&driver, target_dispatch, *num_entries_ret * sizeof(void*));
  if (log_folder != nullptr) return CL_SUCCESS;
  log_folder = new std::string(folder);
  intercept_queues();
  intercept_commands();
  pthread_atfork(nullptr, nullptr, [] { current_recording = nullptr; });
  return CL_SUCCESS;
}

// Newer loaders pass over a layer that lacks these two.
extern "C" [[gnu::visibility("default")]] cl_int clInitLayerWithProperties(
    cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
    const cl_icd_dispatch** layer_dispatch_ret, const std::uint64_t* /*properties*/) {
  return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

// The drivers may be unloaded next, so their events are forgotten.
extern "C" [[gnu::visibility("default")]] cl_int clDeinitLayer() {
  using namespace readbench::inspect;
  [[maybe_unused]] static Recording* volatile last = nullptr;  // threads may still be using it
  if (--loaders == 0) last = current_recording.exchange(nullptr);
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
