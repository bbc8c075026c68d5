// The OpenCL layer behind `readbench record`: the loader's two entry points, and the calls that it records.
#include <CL/cl_layer.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <type_traits>

#include "inspect/layer/recording.hpp"

namespace readbench::programs {
namespace {

// Nothing here is ever destroyed, since a program may call OpenCL while it exits.
cl_icd_dispatch driver;
cl_icd_dispatch ours;
const std::string* log_folder = nullptr;
std::atomic<Recording*> current_recording = nullptr;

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
  Recording::QueueWish wish;
  std::vector<cl_queue_properties> profiled{CL_QUEUE_PROPERTIES, 0};
  for (const auto* pair = properties; pair != nullptr && pair[0] != 0; pair += 2) {
    wish.properties.insert(wish.properties.end(), pair, pair + 2);
    if (pair[0] == CL_QUEUE_PROPERTIES) {
      profiled[1] = pair[1];
    } else {
      profiled.insert(profiled.end(), pair, pair + 2);
    }
  }
  if (properties != nullptr) wish.properties.push_back(0);
  wish.profiling = (profiled[1] & CL_QUEUE_PROFILING_ENABLE) != 0;
  profiled[1] |= CL_QUEUE_PROFILING_ENABLE;
  profiled.push_back(0);
  auto* queue = driver.clCreateCommandQueueWithProperties(context, device, profiled.data(), status);
  if (queue == nullptr)
    queue = driver.clCreateCommandQueueWithProperties(context, device, properties, status);
  if (queue != nullptr) recording().add_queue(queue, std::move(wish));
  return queue;
}

cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info what, std::size_t room, void* to,
                      std::size_t* bytes_out) {
  const cl_int status =
      driver.clGetCommandQueueInfo(queue, what, what == CL_QUEUE_PROPERTIES_ARRAY ? 0 : room,
                                   what == CL_QUEUE_PROPERTIES_ARRAY ? nullptr : to, bytes_out);
  if (status != CL_SUCCESS || (what != CL_QUEUE_PROPERTIES && what != CL_QUEUE_PROPERTIES_ARRAY))
    return status;
  const auto wish = recording().wish_for(queue);
  if (what == CL_QUEUE_PROPERTIES_ARRAY)
    return answer(wish.properties.data(), wish.properties.size() * sizeof(cl_queue_properties), room, to,
                  bytes_out);
  if (to != nullptr && !wish.profiling)
    *static_cast<cl_command_queue_properties*>(to) &= ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  return status;
}

cl_int release_queue(cl_command_queue queue) {
  recording().collect();
  return driver.clReleaseCommandQueue(queue);
}

// Passes on a call whose first argument is the queue and whose last is the place for its event.
template <class... Arguments>
cl_int enqueue(Request request, cl_int (*function)(Arguments...), std::type_identity_t<Arguments>... given) {
  std::tuple arguments{given...};
  auto& event = std::get<sizeof...(Arguments) - 1>(arguments);
  request.queue = std::get<0>(arguments);
  return recording().record(request, event, [&](cl_event* place) {
    event = place;
    return std::apply(function, arguments);
  });
}

cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, std::size_t offset,
                   std::size_t bytes, void* to, cl_uint count, const cl_event* after, cl_event* event) {
  return enqueue({.tag = SlotTag::readback,
                  .function = "clEnqueueReadBuffer",
                  .return_address = __builtin_return_address(0),
                  .blocking = blocking != CL_FALSE,
                  .buffer = buffer,
                  .destination = to,
                  .bytes = bytes,
                  .offset = offset},
                 driver.clEnqueueReadBuffer, queue, buffer, blocking, offset, bytes, to, count, after, event);
}

cl_int read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const std::size_t* origin,
                      const std::size_t* host_origin, const std::size_t* region, std::size_t pitch,
                      std::size_t slice_pitch, std::size_t host_pitch, std::size_t host_slice_pitch, void* to,
                      cl_uint count, const cl_event* after, cl_event* event) {
  Request request{.tag = SlotTag::readback,
                  .function = "clEnqueueReadBufferRect",
                  .return_address = __builtin_return_address(0),
                  .blocking = blocking != CL_FALSE,
                  .buffer = buffer,
                  .destination = to};
  if (origin != nullptr && region != nullptr) {
    request.rows = region[1] * region[2];
    request.bytes = region[0] * request.rows;
    request.pitch = pitch != 0 ? pitch : region[0];
    request.offset = origin[0] + origin[1] * request.pitch +
                     origin[2] * (slice_pitch != 0 ? slice_pitch : region[1] * request.pitch);
  }
  return enqueue(request, driver.clEnqueueReadBufferRect, queue, buffer, blocking, origin, host_origin,
                 region, pitch, slice_pitch, host_pitch, host_slice_pitch, to, count, after, event);
}

cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const std::size_t* origin,
                  const std::size_t* region, std::size_t host_pitch, std::size_t host_slice_pitch, void* to,
                  cl_uint count, const cl_event* after, cl_event* event) {
  std::size_t bytes = 0;
  if (image != nullptr && region != nullptr) {
    driver.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof bytes, &bytes, nullptr);
    bytes *= region[0] * region[1] * region[2];
  }
  return enqueue({.tag = SlotTag::readback,
                  .function = "clEnqueueReadImage",
                  .return_address = __builtin_return_address(0),
                  .blocking = blocking != CL_FALSE,
                  .destination = to,
                  .bytes = bytes},
                 driver.clEnqueueReadImage, queue, image, blocking, origin, region, host_pitch,
                 host_slice_pitch, to, count, after, event);
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 std::size_t offset, std::size_t bytes, cl_uint count, const cl_event* after, cl_event* event,
                 cl_int* status_out) {
  const Request request{.tag = (flags & CL_MAP_READ) != 0 ? SlotTag::readback : SlotTag::transfer,
                        .function = "clEnqueueMapBuffer",
                        .return_address = __builtin_return_address(0),
                        .queue = queue,
                        .blocking = blocking != CL_FALSE,
                        .buffer = buffer,
                        .bytes = bytes,
                        .offset = offset};
  void* mapped = nullptr;
  const cl_int status = recording().record(request, event, [&](cl_event* place) {
    cl_int result = CL_SUCCESS;
    mapped = driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, bytes, count, after, place,
                                       &result);
    return result;
  });
  if (status_out != nullptr) *status_out = status;
  cl_mem_flags kind = 0;
  if (status == CL_SUCCESS) driver.clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof kind, &kind, nullptr);
  if ((kind & CL_MEM_ALLOC_HOST_PTR) != 0) recording().add_pinned(mapped, bytes);
  return mapped;
}

cl_int unmap(cl_command_queue queue, cl_mem buffer, void* mapped, cl_uint count, const cl_event* after,
             cl_event* event) {
  recording().remove_pinned(mapped);
  return enqueue({.function = "clEnqueueUnmapMemObject", .return_address = __builtin_return_address(0)},
                 driver.clEnqueueUnmapMemObject, queue, buffer, mapped, count, after, event);
}

template <auto Member>
const char* work_name = nullptr;

template <auto Member, class... Arguments>
cl_int enqueue_work(Arguments... arguments) {
  Request request{.function = work_name<Member>, .return_address = __builtin_return_address(0)};
  if constexpr ((std::is_same_v<Arguments, cl_kernel> || ...)) {
    request.tag = SlotTag::kernel;
    request.kernel = std::get<cl_kernel>(std::tuple{arguments...});
  }
  return enqueue(request, driver.*Member, arguments...);
}

// Records that entry of the table as work of the device, which is all that the analysis needs of it.
template <auto Member>
void record_as_work(const char* name) {
  work_name<Member> = name;
  ours.*Member = enqueue_work<Member>;
}

template <class PassOn>
cl_int wait(const char* function, const void* return_address, PassOn pass_on) {
  return recording().record({.tag = SlotTag::wait, .function = function, .return_address = return_address},
                            nullptr, [&](cl_event* /*place*/) { return pass_on(); });
}

cl_int finish(cl_command_queue queue) {
  return wait("clFinish", __builtin_return_address(0), [&] { return driver.clFinish(queue); });
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  return wait("clWaitForEvents", __builtin_return_address(0),
              [&] { return driver.clWaitForEvents(count, events); });
}

void intercept_calls() {
  ours.clCreateCommandQueue = create_queue;
  ours.clCreateCommandQueueWithProperties = create_queue_with_properties;
  ours.clGetCommandQueueInfo = get_queue_info;
  ours.clReleaseCommandQueue = release_queue;
  ours.clEnqueueReadBuffer = read_buffer;
  ours.clEnqueueReadBufferRect = read_rectangle;
  ours.clEnqueueReadImage = read_image;
  ours.clEnqueueMapBuffer = map_buffer;
  ours.clEnqueueUnmapMemObject = unmap;
  ours.clFinish = finish;
  ours.clWaitForEvents = wait_for_events;
  record_as_work<&cl_icd_dispatch::clEnqueueNDRangeKernel>("clEnqueueNDRangeKernel");
  record_as_work<&cl_icd_dispatch::clEnqueueTask>("clEnqueueTask");
  record_as_work<&cl_icd_dispatch::clEnqueueWriteBuffer>("clEnqueueWriteBuffer");
  record_as_work<&cl_icd_dispatch::clEnqueueWriteBufferRect>("clEnqueueWriteBufferRect");
  record_as_work<&cl_icd_dispatch::clEnqueueWriteImage>("clEnqueueWriteImage");
  record_as_work<&cl_icd_dispatch::clEnqueueCopyBuffer>("clEnqueueCopyBuffer");
  record_as_work<&cl_icd_dispatch::clEnqueueCopyBufferRect>("clEnqueueCopyBufferRect");
  record_as_work<&cl_icd_dispatch::clEnqueueCopyImage>("clEnqueueCopyImage");
  record_as_work<&cl_icd_dispatch::clEnqueueFillBuffer>("clEnqueueFillBuffer");
}

}  // namespace
}  // namespace readbench::programs

// NOLINTBEGIN(readability-identifier-naming): OpenCL chose the names.
extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                std::size_t param_value_size,
                                                                void* param_value,
                                                                std::size_t* param_value_size_ret) {
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  return readbench::programs::answer(&version, sizeof version, param_value_size, param_value,
                                     param_value_size_ret);
}

// An entry that a layer leaves null goes straight to the next.
extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint num_entries,
                                                             const cl_icd_dispatch* target_dispatch,
                                                             cl_uint* num_entries_ret,
                                                             const cl_icd_dispatch** layer_dispatch_ret) {
  using namespace readbench::programs;
  const char* folder = std::getenv(log_folder_variable);
  // Loaded twice, the layer would call itself.
  if (folder == nullptr || log_folder != nullptr) return CL_INVALID_OPERATION;
  log_folder = new std::string(folder);
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof driver / sizeof(void*));
  std::memcpy(&driver, target_dispatch, *num_entries_ret * sizeof(void*));
  intercept_calls();
  *layer_dispatch_ret = &ours;
  pthread_atfork(nullptr, nullptr, [] { current_recording = nullptr; });
  return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
