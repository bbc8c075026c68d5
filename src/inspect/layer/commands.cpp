// The calls that the layer records, and what each means.
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "inspect/layer/layer.hpp"

namespace readbench::inspect {
namespace {

using Sizes = const std::size_t*;  // three of them

template <auto Member>
const char* function_name = nullptr;

// Every such call starts with its queue. It ends with its wait list and the place for its event, and a map
// has the place for its status after those.
template <auto Member, auto Describe, class Result, class... Arguments>
Result enqueue(Arguments... given) {
  constexpr bool is_map = std::is_pointer_v<Result>;
  constexpr std::size_t event_place = sizeof...(Arguments) - (is_map ? 2 : 1);
  std::tuple arguments{given...};
  Request request = Describe(given...);
  request.function = function_name<Member>;
  request.queue = std::get<0>(arguments);
  request.awaited = {std::get<event_place - 1>(arguments), std::get<event_place - 2>(arguments)};
  Result result{};
  recording().record(request, std::get<event_place>(arguments), [&](cl_event* event) {
    std::get<event_place>(arguments) = event;
    result = std::apply(driver.*Member, arguments);
    if constexpr (is_map) {
      return result != nullptr ? CL_SUCCESS : CL_MAP_FAILURE;
    } else {
      return result;
    }
  });
  return result;
}

// `Describe` gets the call's arguments, which the driver has not yet checked.
template <auto Member, auto Describe>
void record_as(const char* name) {
  function_name<Member> = name;
  intercepted.*Member = enqueue<Member, Describe>;
}

std::size_t volume(Sizes region) { return region != nullptr ? region[0] * region[1] * region[2] : 0; }

std::size_t image_bytes(cl_mem image, Sizes region) {
  std::size_t element_bytes = 0;
  if (image != nullptr)
    driver.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element_bytes, &element_bytes, nullptr);
  return element_bytes * volume(region);
}

// Where a rectangle starts. A pitch of 0 leaves no gaps.
std::size_t rectangle_offset(Sizes origin, Sizes region, std::size_t pitch, std::size_t slice_pitch) {
  if (pitch == 0) pitch = region[0];
  return origin[0] + origin[1] * pitch + origin[2] * (slice_pitch != 0 ? slice_pitch : region[1] * pitch);
}

Request read_of(cl_bool blocking, std::size_t bytes, const void* buffer, std::size_t offset, const void* to) {
  return {.kind = CommandKind::readback,
          .blocking = blocking != CL_FALSE,
          .bytes = bytes,
          .buffer = buffer,
          .offset = offset,
          .destination = to};
}

Request upload_of(cl_bool blocking, std::size_t bytes) {
  return {.kind = CommandKind::upload, .blocking = blocking != CL_FALSE, .bytes = bytes};
}

Request svm_read_of(cl_bool blocking, std::size_t bytes, const void* from, const void* to) {
  const auto* start = static_cast<const char*>(recording().svm.holding(from));
  return read_of(blocking, bytes, start, start != nullptr ? static_cast<const char*>(from) - start : 0, to);
}

Request map_of(cl_map_flags flags, const Request& read) {
  return (flags & CL_MAP_READ) != 0 ? read : Request{.blocking = read.blocking};
}

constexpr auto other_work = [](auto...) { return Request{}; };

constexpr auto kernel_launch = [](cl_command_queue, cl_kernel kernel, auto...) {
  return Request{.kind = CommandKind::kernel, .kernel = kernel};
};

constexpr auto buffer_read = [](cl_command_queue, cl_mem buffer, cl_bool blocking, std::size_t offset,
                                std::size_t bytes, void* to,
                                auto...) { return read_of(blocking, bytes, buffer, offset, to); };

constexpr auto rectangle_read = [](cl_command_queue, cl_mem buffer, cl_bool blocking, Sizes origin,
                                   Sizes host_origin, Sizes region, std::size_t pitch,
                                   std::size_t slice_pitch, std::size_t host_pitch,
                                   std::size_t host_slice_pitch, void* to, auto...) {
  if (origin == nullptr || host_origin == nullptr || region == nullptr || to == nullptr) return Request{};
  auto request =
      read_of(blocking, volume(region), buffer, rectangle_offset(origin, region, pitch, slice_pitch),
              static_cast<char*>(to) + rectangle_offset(host_origin, region, host_pitch, host_slice_pitch));
  request.rows = region[1] * region[2];
  request.pitch = pitch != 0 ? pitch : region[0];
  return request;
};

constexpr auto image_read = [](cl_command_queue, cl_mem image, cl_bool blocking, Sizes, Sizes region,
                               std::size_t, std::size_t, void* to, auto...) {
  return read_of(blocking, image_bytes(image, region), image, 0, to);
};

constexpr auto buffer_write = [](cl_command_queue, cl_mem, cl_bool blocking, std::size_t, std::size_t bytes,
                                 auto...) { return upload_of(blocking, bytes); };

constexpr auto rectangle_write = [](cl_command_queue, cl_mem, cl_bool blocking, Sizes, Sizes, Sizes region,
                                    auto...) { return upload_of(blocking, volume(region)); };

constexpr auto image_write = [](cl_command_queue, cl_mem image, cl_bool blocking, Sizes, Sizes region,
                                auto...) { return upload_of(blocking, image_bytes(image, region)); };

constexpr auto buffer_map = [](cl_command_queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                               std::size_t offset, std::size_t bytes, auto...) {
  return map_of(flags, read_of(blocking, bytes, buffer, offset, nullptr));
};

constexpr auto image_map = [](cl_command_queue, cl_mem image, cl_bool blocking, cl_map_flags flags, Sizes,
                              Sizes region, auto...) {
  return map_of(flags, read_of(blocking, image_bytes(image, region), image, 0, nullptr));
};

constexpr auto unmapping = [](cl_command_queue, cl_mem, void* mapped, auto...) {
  recording().pinned.remove(mapped);
  return Request{};
};

constexpr auto migration = [](cl_command_queue, cl_uint count, const cl_mem* buffers,
                              cl_mem_migration_flags flags, auto...) {
  if (flags != CL_MIGRATE_MEM_OBJECT_HOST || count == 0 || buffers == nullptr) return Request{};
  std::size_t total = 0;
  for (cl_mem buffer : std::span(buffers, count)) {
    std::size_t bytes = 0;
    if (buffer != nullptr) driver.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
    total += bytes;
  }
  return read_of(CL_FALSE, total, buffers[0], 0, nullptr);
};

// Its direction shows only in which of its pointers came from clSVMAlloc.
constexpr auto svm_copy = [](cl_command_queue, cl_bool blocking, void* to, const void* from,
                             std::size_t bytes, auto...) {
  const bool from_device = recording().svm.holding(from) != nullptr;
  const bool to_device = recording().svm.holding(to) != nullptr;
  if (from_device == to_device) return Request{.blocking = blocking != CL_FALSE};
  return from_device ? svm_read_of(blocking, bytes, from, to) : upload_of(blocking, bytes);
};

constexpr auto svm_map = [](cl_command_queue, cl_bool blocking, cl_map_flags flags, void* from,
                            std::size_t bytes,
                            auto...) { return map_of(flags, svm_read_of(blocking, bytes, from, nullptr)); };

constexpr auto svm_release = [](cl_command_queue, cl_uint count, void** pointers, auto...) {
  for (cl_uint i = 0; pointers != nullptr && i < count; ++i) recording().svm.remove(pointers[i]);
  return Request{};
};

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                 std::size_t offset, std::size_t bytes, cl_uint count, const cl_event* after, cl_event* event,
                 cl_int* status) {
  void* mapped = enqueue<&cl_icd_dispatch::clEnqueueMapBuffer, buffer_map, void*>(
      queue, buffer, blocking, flags, offset, bytes, count, after, event, status);
  cl_mem_flags kind = 0;
  if (mapped != nullptr) driver.clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof kind, &kind, nullptr);
  if ((kind & CL_MEM_ALLOC_HOST_PTR) != 0) recording().pinned.add(mapped, bytes);
  return mapped;
}

void* allocate_svm(cl_context context, cl_svm_mem_flags flags, std::size_t bytes, cl_uint alignment) {
  void* memory = driver.clSVMAlloc(context, flags, bytes, alignment);
  if (memory == nullptr) return nullptr;
  recording().svm.add(memory, bytes);
  if ((flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0)
    recording().note(
        "The program has fine-grained SVM. Where it reads that without a call, nothing is recorded.");
  return memory;
}

void free_svm(cl_context context, void* memory) {
  recording().svm.remove(memory);
  driver.clSVMFree(context, memory);
}

cl_int finish_queue(cl_command_queue queue) {
  return recording().record({.kind = CommandKind::wait, .function = "clFinish", .queue = queue}, nullptr,
                            [&](cl_event* /*place*/) { return driver.clFinish(queue); });
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  return recording().record(
      {.kind = CommandKind::wait, .function = "clWaitForEvents", .awaited = {events, count}}, nullptr,
      [&](cl_event* /*place*/) { return driver.clWaitForEvents(count, events); });
}

// A program that polls may end without ever waiting.
cl_int get_event_info(cl_event event, cl_event_info what, std::size_t room, void* to,
                      std::size_t* bytes_out) {
  const cl_int status = driver.clGetEventInfo(event, what, room, to, bytes_out);
  if (status == CL_SUCCESS && what == CL_EVENT_COMMAND_EXECUTION_STATUS && to != nullptr &&
      *static_cast<cl_int*>(to) == CL_COMPLETE)
    recording().collect();
  return status;
}

cl_event create_user_event(cl_context context, cl_int* status) {
  cl_event event = driver.clCreateUserEvent(context, status);
  recording().add_foreign_event(event);
  return event;
}

cl_int enqueue_old_marker(cl_command_queue queue, cl_event* event) {
  const cl_int status = driver.clEnqueueMarker(queue, event);
  if (status == CL_SUCCESS) recording().add_foreign_event(*event);
  return status;
}

// The program calls an extension's function directly, past every layer.
void* find_extension(cl_platform_id platform, const char* name) {
  void* function = driver.clGetExtensionFunctionAddressForPlatform(platform, name);
  if (function != nullptr && std::string_view(name).starts_with("clEnqueue"))
    recording().note(std::string("The program looked up ") + name + ", whose commands cannot be recorded.");
  return function;
}

}  // namespace

#define READBENCH_RECORD(function, describe) record_as<&cl_icd_dispatch::function, describe>(#function)

void intercept_commands() {
  READBENCH_RECORD(clEnqueueReadBuffer, buffer_read);
  READBENCH_RECORD(clEnqueueReadBufferRect, rectangle_read);
  READBENCH_RECORD(clEnqueueReadImage, image_read);
  READBENCH_RECORD(clEnqueueMapBuffer, buffer_map);
  READBENCH_RECORD(clEnqueueMapImage, image_map);
  READBENCH_RECORD(clEnqueueUnmapMemObject, unmapping);
  READBENCH_RECORD(clEnqueueMigrateMemObjects, migration);
  READBENCH_RECORD(clEnqueueWriteBuffer, buffer_write);
  READBENCH_RECORD(clEnqueueWriteBufferRect, rectangle_write);
  READBENCH_RECORD(clEnqueueWriteImage, image_write);
  READBENCH_RECORD(clEnqueueSVMMemcpy, svm_copy);
  READBENCH_RECORD(clEnqueueSVMMap, svm_map);
  READBENCH_RECORD(clEnqueueSVMFree, svm_release);
  READBENCH_RECORD(clEnqueueNDRangeKernel, kernel_launch);
  READBENCH_RECORD(clEnqueueTask, kernel_launch);
  READBENCH_RECORD(clEnqueueNativeKernel, other_work);
  READBENCH_RECORD(clEnqueueCopyBuffer, other_work);
  READBENCH_RECORD(clEnqueueCopyBufferRect, other_work);
  READBENCH_RECORD(clEnqueueCopyBufferToImage, other_work);
  READBENCH_RECORD(clEnqueueCopyImage, other_work);
  READBENCH_RECORD(clEnqueueCopyImageToBuffer, other_work);
  READBENCH_RECORD(clEnqueueFillBuffer, other_work);
  READBENCH_RECORD(clEnqueueFillImage, other_work);
  READBENCH_RECORD(clEnqueueSVMMemFill, other_work);
  READBENCH_RECORD(clEnqueueSVMMigrateMem, other_work);
  READBENCH_RECORD(clEnqueueSVMUnmap, other_work);
  READBENCH_RECORD(clEnqueueMarkerWithWaitList, other_work);
  READBENCH_RECORD(clEnqueueBarrierWithWaitList, other_work);
  READBENCH_RECORD(clEnqueueAcquireGLObjects, other_work);
  READBENCH_RECORD(clEnqueueReleaseGLObjects, other_work);
  intercepted.clEnqueueMapBuffer = map_buffer;  // which adds to the entry above
  intercepted.clSVMAlloc = allocate_svm;
  intercepted.clSVMFree = free_svm;
  intercepted.clFinish = finish_queue;
  intercepted.clWaitForEvents = wait_for_events;
  intercepted.clGetEventInfo = get_event_info;
  intercepted.clCreateUserEvent = create_user_event;
  intercepted.clEnqueueMarker = enqueue_old_marker;
  intercepted.clGetExtensionFunctionAddressForPlatform = find_extension;
}

}  // namespace readbench::inspect
