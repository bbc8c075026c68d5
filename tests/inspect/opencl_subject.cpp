// An OpenCL program for `record` to watch. Its one argument names what it does.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t buffer_bytes = 4 << 20;
cl_context context;
cl_device_id device;
cl_command_queue queue;
cl_mem buffer;

void require(bool good) {
  if (!good) std::_Exit(9);
}

}  // namespace

// Stands for the C++ bindings, whose frames are passed over.
namespace cl {
[[gnu::noinline]] void read(cl_bool blocking, std::size_t offset, std::size_t bytes, void* to) {
  require(clEnqueueReadBuffer(queue, buffer, blocking, offset, bytes, to, 0, nullptr, nullptr) == CL_SUCCESS);
}
}  // namespace cl

namespace {

void read_rows() {
  std::array<char, 100> row{};
  for (std::size_t offset = 0; offset < 2048; offset += 256) {
    cl::read(CL_TRUE, offset, row.size(), row.data());
    require(row.back() == 7);
  }
}

void read_without_blocking() {
  std::array<char, 800> rows{};
  for (std::size_t offset = 0; offset < rows.size(); offset += 100)
    cl::read(CL_FALSE, offset, 100, &rows.at(offset));
  require(clFinish(queue) == CL_SUCCESS && rows.back() == 7);
}

void read_rectangle() {
  std::array<char, 800> rows{};
  const std::array<std::size_t, 3> origin{};
  const std::array<std::size_t, 3> region{100, 8, 1};
  cl_event event = nullptr;
  clEnqueueReadBufferRect(queue, buffer, CL_FALSE, origin.data(), origin.data(), region.data(), 256, 0, 0, 0,
                          rows.data(), 0, nullptr, &event);
  require(clWaitForEvents(1, &event) == CL_SUCCESS && clReleaseEvent(event) == CL_SUCCESS &&
          rows.back() == 7);
}

// They start on a huge page's boundary.
char* new_pages(int advice) {
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  madvise(pages, 2 * buffer_bytes, advice);
  return pages + (buffer_bytes - reinterpret_cast<std::uintptr_t>(pages) % buffer_bytes);
}

void read_all(char* to, std::size_t read_bytes) {
  for (std::size_t offset = 0; offset < buffer_bytes; offset += read_bytes)
    cl::read(CL_TRUE, offset, read_bytes, to + offset);
}

void read_into_used_pages() {
  std::vector<char> used(buffer_bytes, 1);
  read_all(used.data(), buffer_bytes);
}

[[gnu::always_inline]] inline void fetch(std::size_t bytes) {
  std::array<char, 8> to{};
  cl::read(CL_TRUE, 0, bytes, to.data());  // the line of fetch
}

// These two have frames of one size, so only their return addresses tell their stacks apart.
void solve() { fetch(1); }
void report() { fetch(2); }

void descend(int depth) {  // NOLINT(misc-no-recursion)
  if (depth == 0) return fetch(3);
  descend(depth - 1);
}

void read_from_several_places() {
  for (int depth = 1; depth <= 3; ++depth) {
    for (auto* place : {solve, report}) place();
    descend(depth);
  }
}

void use_svm() {
  void* shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 4096, 0);
  if (shared == nullptr) std::_Exit(77);
  std::array<char, 4096> host{};
  clEnqueueSVMMemcpy(queue, CL_TRUE, shared, host.data(), 4096, 0, nullptr, nullptr);
  clEnqueueSVMMemcpy(queue, CL_TRUE, host.data(), static_cast<char*>(shared) + 16, 1000, 0, nullptr, nullptr);
  for (const cl_map_flags flags : {CL_MAP_READ, CL_MAP_WRITE}) {
    clEnqueueSVMMap(queue, CL_TRUE, flags, shared, 200, 0, nullptr, nullptr);
    clEnqueueSVMUnmap(queue, shared, 0, nullptr, nullptr);
  }
}

void use_an_image() {
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 16};
  cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, nullptr, nullptr);
  if (image == nullptr) std::_Exit(77);
  const std::array<std::size_t, 3> origin{};
  const std::array<std::size_t, 3> region{10, 5, 1};
  std::array<char, 200> host{};
  std::size_t pitch = 0;
  clEnqueueWriteImage(queue, image, CL_TRUE, origin.data(), region.data(), 0, 0, host.data(), 0, nullptr,
                      nullptr);
  clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), 0, 0, host.data(), 0, nullptr,
                     nullptr);
  require(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin.data(), region.data(), &pitch, nullptr,
                            0, nullptr, nullptr, nullptr) != nullptr);
}

void use_two_queues() {
  cl_command_queue second = clCreateCommandQueue(context, device, 0, nullptr);
  std::array<char, 8> host{};
  cl_event written = nullptr;
  cl_event read = nullptr;
  clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, host.data(), 0, nullptr, &written);
  clFlush(queue);
  clEnqueueReadBuffer(second, buffer, CL_FALSE, 0, 4, &host[4], 1, &written, &read);
  clWaitForEvents(1, &read);
  clReleaseEvent(read);
  cl_event users = clCreateUserEvent(context, nullptr);  // it may well get the handle that was released
  clSetUserEventStatus(users, CL_COMPLETE);
  clWaitForEvents(1, &users);
  clFinish(second);
}

void read_many() {
  char byte = 0;
  for (int i = 0; i < 3000; ++i) cl::read(CL_TRUE, 0, 1, &byte);
}

// It tells its launcher that it has begun, and reads again once that has ended.
void outlive_launcher() {
  const pid_t launcher = getppid();
  read_rows();
  kill(launcher, SIGUSR1);
  while (getppid() == launcher) usleep(1000);
  usleep(200'000);
  read_rows();
}

void* map(cl_mem memory, cl_map_flags flags) {
  return clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, 0, 4096, 0, nullptr, nullptr, nullptr);
}

void read_into_pinned() {
  cl::read(CL_TRUE, 0, 4096,
           map(clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 4096, nullptr, nullptr), CL_MAP_WRITE));
}

void read_on_threads() {
  std::vector<std::jthread> threads(4);
  for (auto& thread : threads) thread = std::jthread(read_rows);
}

void crash() {
  read_rows();
  std::raise(SIGKILL);
}

// What a program can see of its queue and its errors.
void look_around() {
  const std::array<cl_queue_properties, 3> profiled{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  for (auto* each : {queue, clCreateCommandQueueWithProperties(context, device, nullptr, nullptr),
                     clCreateCommandQueueWithProperties(context, device, profiled.data(), nullptr)}) {
    cl_command_queue_properties properties = 0;
    std::size_t list_bytes = 0;
    clGetCommandQueueInfo(each, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
    clGetCommandQueueInfo(each, CL_QUEUE_PROPERTIES_ARRAY, 0, nullptr, &list_bytes);
    std::printf("%zu %zu\n", static_cast<std::size_t>(properties), list_bytes);
  }
  char byte = 0;
  std::printf("%d %d\n",
              clEnqueueReadBuffer(queue, buffer, CL_TRUE, buffer_bytes, 1, &byte, 0, nullptr, nullptr),
              clEnqueueReadBuffer(nullptr, buffer, CL_TRUE, 0, 1, &byte, 0, nullptr, nullptr));
}

}  // namespace

int main(int argc, char** argv) {
  cl_platform_id platform = nullptr;
  if (argc != 2 || clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
    return 77;
  }
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  queue = clCreateCommandQueue(context, device, 0, nullptr);
  buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, buffer_bytes, nullptr, nullptr);
  const char seven = 7;
  require(clEnqueueFillBuffer(queue, buffer, &seven, 1, 0, buffer_bytes, 0, nullptr, nullptr) == CL_SUCCESS);
  const std::map<std::string, void (*)()> actions{
      {"rows", read_rows},
      {"async", read_without_blocking},
      {"rectangle", read_rectangle},
      {"fresh", [] { read_all(new_pages(MADV_NOHUGEPAGE), buffer_bytes); }},
      {"fresh rows", [] { read_all(new_pages(MADV_NOHUGEPAGE), 4096); }},
      {"huge", [] { read_all(new_pages(MADV_HUGEPAGE), buffer_bytes); }},
      {"huge rows", [] { read_all(new_pages(MADV_HUGEPAGE), 64 << 10); }},
      {"used", read_into_used_pages},
      {"places", read_from_several_places},
      {"svm", use_svm},
      {"image", use_an_image},
      {"queues", use_two_queues},
      {"many", read_many},
      {"outlive", outlive_launcher},
      {"pinned", read_into_pinned},
      {"map", [] { require(map(buffer, CL_MAP_READ) != nullptr); }},
      {"threads", read_on_threads},
      {"crash", crash},
      {"look", look_around}};
  actions.find(argv[1])->second();
  clFinish(queue);
  // The driver's objects are left to it, which a leak check at exit would report.
  std::fflush(stdout);
  std::_Exit(0);
}
