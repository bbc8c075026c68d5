// An OpenCL program for `record` to watch. Its one argument names what it does.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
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

void read_into_new_pages(std::size_t read_bytes) {
  void* pages = mmap(nullptr, buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(pages, buffer_bytes, MADV_NOHUGEPAGE);
  for (std::size_t offset = 0; offset < buffer_bytes; offset += read_bytes)
    cl::read(CL_TRUE, offset, read_bytes, static_cast<char*>(pages) + offset);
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
      {"fresh", [] { read_into_new_pages(buffer_bytes); }},
      {"fresh rows", [] { read_into_new_pages(4096); }},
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
