// An OpenCL loop of a kernel, reads and host work, with the fixes that `readbench inspect` advises. It prints
// the loop's seconds. scripts/forecast-accuracy.py holds inspect's forecast against what each fix wins here.
//
//   readback_loop --kernel 4000 --host 4000                    work is in thousands of rounds, about a µs
//   each readback_loop --kernel 4000 --host 4000 --fix defer-wait
//
// --steps N, --reads N and --bytes N (of each read) size the loop. --new-buffer 1 reads into new pages, and
// --queues 2 reads on a second queue. The other fixes are one-read, keep-buffer and half-bytes.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <sched.h>
#include <sys/mman.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>

namespace {

constexpr const char* kernel_source = R"(
kernel void work(global uint* result, uint rounds, uint step) {
  uint x = step + 1;
  for (uint i = 0; i < rounds; ++i) x = (x ^ i) * 1664525;
  result[0] = step;
  result[1] = x;
})";

void require(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL failed with " + std::to_string(status));
}

// Calls one of the clCreate functions, whose last argument takes the status.
template <class Function, class... Arguments>
auto create(Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto handle = function(arguments..., &status);
  require(status);
  return handle;
}

struct Options {
  std::map<std::string, std::size_t> numbers{{"--kernel", 4000}, {"--host", 4000}, {"--steps", 40},
                                             {"--reads", 1},     {"--bytes", 4},   {"--new-buffer", 0},
                                             {"--queues", 1}};
  std::string fix = "none";
};

Options parse_options(int count, char** words) {
  Options options;
  for (int i = 1; i < count; i += 2) {
    const std::string flag = words[i];
    if (i + 1 == count || (flag != "--fix" && !options.numbers.contains(flag)))
      throw std::runtime_error(flag +
                               " is unknown or lacks its value; the flags are at the top of the source");
    if (flag == "--fix") {
      options.fix = words[i + 1];
    } else {
      options.numbers[flag] = std::stoul(words[i + 1]);
    }
  }
  auto& numbers = options.numbers;
  if (numbers["--reads"] == 0 || numbers["--steps"] == 0 || numbers["--bytes"] < sizeof(cl_uint))
    throw std::runtime_error("a loop needs a step, and a read of 4 bytes");
  if (options.fix == "one-read") {
    numbers["--bytes"] *= numbers["--reads"];
    numbers["--reads"] = 1;
  } else if (options.fix == "keep-buffer") {
    numbers["--new-buffer"] = 0;
  } else if (options.fix == "half-bytes") {
    numbers["--bytes"] = (numbers["--bytes"] + sizeof(cl_uint)) / 2;
  } else if (options.fix != "none" && options.fix != "defer-wait") {
    throw std::runtime_error("there is no fix " + options.fix);
  }
  return options;
}

// It lives as long as the program, so it releases only what each step makes.
class Loop {
 public:
  explicit Loop(const Options& options)
      : numbers_(options.numbers),
        defers_(options.fix == "defer-wait"),
        bytes_(numbers_["--reads"] * numbers_["--bytes"]) {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    require(clGetPlatformIDs(1, &platform, nullptr));
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    auto* context = create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    queue_ = read_queue_ = create(clCreateCommandQueue, context, device, 0);
    if (numbers_["--queues"] > 1) read_queue_ = create(clCreateCommandQueue, context, device, 0);
    const char* source = kernel_source;
    auto* program = create(clCreateProgramWithSource, context, 1, &source, nullptr);
    require(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
    kernel_ = create(clCreateKernel, program, "work");

    // Only a deferred wait needs a second set of buffers.
    for (std::size_t side = 0; side < (defers_ ? 2 : 1); ++side) {
      auto& slot = slots_.at(side);
      slot.on_device = create(clCreateBuffer, context, CL_MEM_READ_WRITE, bytes_ + sizeof(cl_uint), nullptr);
      slot.on_host = new_pages();
      std::memset(slot.on_host, 1, bytes_);
      require(clEnqueueWriteBuffer(queue_, slot.on_device, CL_TRUE, 0, bytes_, slot.on_host, 0, nullptr,
                                   nullptr));
      clReleaseEvent(launch(slot, 0));
    }
    require(clFinish(queue_));
  }

  void run() {
    const auto steps = static_cast<cl_uint>(numbers_["--steps"]);
    for (cl_uint step = 0; step < steps; ++step) {
      auto& slot = slots_.at(defers_ ? step % 2 : 0);
      if (numbers_["--new-buffer"] != 0) {
        munmap(slot.on_host, bytes_);
        slot.on_host = new_pages();
      }
      read_back(slot, launch(slot, step));
      if (!defers_) use_result(slot, step);
      if (defers_ && step > 0) use_result(slots_.at((step - 1) % 2), step - 1);
    }
    if (defers_) use_result(slots_.at((steps - 1) % 2), steps - 1);
    require(clFinish(queue_));
  }

 private:
  struct Slot {
    cl_mem on_device = nullptr;
    char* on_host = nullptr;
    cl_event read = nullptr;
  };

  [[nodiscard]] char* new_pages() const {
    void* pages = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::runtime_error("out of memory");
    return static_cast<char*>(pages);
  }

  cl_event launch(const Slot& slot, cl_uint step) {
    const auto rounds = static_cast<cl_uint>(numbers_["--kernel"] * 1000);
    require(clSetKernelArg(kernel_, 0, sizeof(cl_mem), static_cast<const void*>(&slot.on_device)));
    require(clSetKernelArg(kernel_, 1, sizeof rounds, &rounds));
    require(clSetKernelArg(kernel_, 2, sizeof step, &step));
    const std::size_t one = 1;
    cl_event done = nullptr;
    require(clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &one, &one, 0, nullptr, &done));
    require(clFlush(queue_));
    return done;
  }

  void read_back(Slot& slot, cl_event kernel_done) {
    const std::size_t each = numbers_["--bytes"];
    for (std::size_t offset = 0; offset < bytes_; offset += each) {
      const bool last = offset + each == bytes_;
      require(clEnqueueReadBuffer(read_queue_, slot.on_device, defers_ ? CL_FALSE : CL_TRUE, offset, each,
                                  slot.on_host + offset, 1, &kernel_done,
                                  defers_ && last ? &slot.read : nullptr));
    }
    require(clFlush(read_queue_));
    clReleaseEvent(kernel_done);
  }

  void use_result(const Slot& slot, cl_uint step) {
    if (defers_) {
      require(clWaitForEvents(1, &slot.read));
      clReleaseEvent(slot.read);
    }
    cl_uint x = 0;
    std::memcpy(&x, slot.on_host, sizeof x);
    if (x != step) throw std::runtime_error("a read brought another step's result");
    const auto rounds = static_cast<cl_uint>(numbers_["--host"] * 1000);
    for (cl_uint i = 0; i < rounds; ++i) x = (x ^ i) * 1664525;
    host_result_ = x;
  }

  std::map<std::string, std::size_t> numbers_;
  bool defers_;
  std::size_t bytes_;
  cl_command_queue queue_ = nullptr;
  cl_command_queue read_queue_ = nullptr;
  cl_kernel kernel_ = nullptr;
  std::array<Slot, 2> slots_{};
  volatile cl_uint host_result_ = 0;
};

// Where the device is the CPU, Linux may wake its thread on the host's core, and then nothing overlaps.
void move_to_last_cpu() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return;
  for (int cpu = 0; CPU_COUNT(&cpus) > 1; ++cpu) CPU_CLR(cpu, &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
}

}  // namespace

int main(int count, char** words) {
  try {
    static Loop loop(parse_options(count, words));
    move_to_last_cpu();
    const auto start = std::chrono::steady_clock::now();
    loop.run();
    std::printf("%.6f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "readback_loop: %s\n", error.what());
    return 1;
  }
}
