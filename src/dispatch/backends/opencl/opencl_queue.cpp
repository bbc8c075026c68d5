// The queue of the OpenCL plug-in.
#include <unistd.h>

#include <array>
#include <optional>
#include <utility>

#include "dispatch/backends/opencl/command_events.hpp"
#include "dispatch/backends/opencl/program.hpp"
#include "dispatch/backends/plugin.hpp"
#include "dispatch/backends/queue/queue.hpp"

namespace readbench {
namespace opencl {
namespace {

using Buffer = Owned<cl_mem, clReleaseMemObject>;
using SharedContext = std::shared_ptr<std::remove_pointer_t<cl_context>>;

SharedContext new_context(const Target& target) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(target.platform), 0};
  return Owned<cl_context, clReleaseContext>(target.create(
      "clCreateContext", clCreateContext, properties.data(), 1U, &target.device, nullptr, nullptr));
}

class OpenclQueue final : public Queue {
 public:
  OpenclQueue(Target target, SharedContext context)
      : target_(std::move(target)), context_(std::move(context)) {
    // Profiling costs every command something, which the host timer should not pay.
    plain_.reset(make_queue(0));
    profiled_.reset(make_queue(CL_QUEUE_PROFILING_ENABLE));
  }

  DeviceInfo describe() override { return target_.describe(); }

  DeviceMemory allocate(std::size_t bytes) override {
    return {make_buffer(0, bytes, nullptr).release(), [this, alive = shared_from_this()](cl_mem buffer) {
              release([&] { target_.check(clReleaseMemObject(buffer), "clReleaseMemObject"); });
            }};
  }

  // OpenCL has no call that pins. A buffer in host memory that stays mapped is the way that vendors advise.
  // Its pages may be left to a first touch.
  HostLease allocate_pinned(std::size_t bytes, bool by_policy) override {
    static const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    HostLease memory = lease_mapped(CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
    for (std::size_t at = 0; by_policy && at < bytes + page_bytes; at += page_bytes) {
      memory.get()[std::min(at, bytes - 1)] = {};
    }
    return memory;
  }

  HostLease register_memory(std::span<std::byte> memory) override {
    return lease_mapped(CL_MEM_USE_HOST_PTR, memory.size(), memory.data());
  }

  // Even a blocking write may return as soon as the runtime has its own copy of the bytes.
  void write(void* to, std::span<const std::byte> bytes) override {
    target_.check(clEnqueueWriteBuffer(queue(), static_cast<cl_mem>(to), CL_FALSE, 0, bytes.size(),
                                       bytes.data(), 0, nullptr, nullptr),
                  "clEnqueueWriteBuffer");
    wait();
  }

  // A runtime may leave the last of its compiling to the first launch, so that one is made here with no work.
  void prepare(DeviceKernel kernel) override {
    if (!program_) program_.emplace(target_, context_.get());
    if ((*program_)[kernel].launched) return;
    if (!spare_) spare_ = make_buffer(0, sizeof(Piece), nullptr);
    if (kernel == DeviceKernel::pack) set_arguments(kernel, spare_.get(), spare_.get(), PackPlan{});
    if (kernel == DeviceKernel::gather) {
      set_arguments(kernel, spare_.get(), spare_.get(), spare_.get(), Word8{0}, Word8{0}, Word8{0});
    }
    if (kernel == DeviceKernel::busy) set_arguments(kernel, spare_.get(), Word8{0});
    if (kernel >= DeviceKernel::sum_1) set_sum_arguments(kernel, spare_.get());
    enqueue_kernel(kernel, 1, nullptr);
    wait();
    (*program_)[kernel].launched = true;
  }

  void reserve(std::size_t commands) override { events_.reserve(commands); }

  void copy(const Transfer& transfer, const Extent& extent) override {
    auto* const buffer = static_cast<cl_mem>(transfer.device);
    std::byte* const host = transfer.host + extent.target_offset;
    const bool uploads = transfer.direction == Direction::to_device;
    if (extent.rows == 1) {
      const auto line = [&](const char* call, auto function) {
        enqueue(call, function, buffer, CL_FALSE, extent.offset, extent.row_bytes, host);
      };
      if (uploads) return line("clEnqueueWriteBuffer", clEnqueueWriteBuffer);
      return line("clEnqueueReadBuffer", clEnqueueReadBuffer);
    }
    const std::array<std::size_t, 3> origin{extent.offset % extent.pitch, extent.offset / extent.pitch, 0};
    const std::array<std::size_t, 3> host_origin{};
    const std::array<std::size_t, 3> region{extent.row_bytes, extent.rows, 1};
    const auto rectangle = [&](const char* call, auto function) {
      enqueue(call, function, buffer, CL_FALSE, origin.data(), host_origin.data(), region.data(),
              extent.pitch, 0U, extent.target_pitch, 0U, host);
    };
    if (uploads) return rectangle("clEnqueueWriteBufferRect", clEnqueueWriteBufferRect);
    rectangle("clEnqueueReadBufferRect", clEnqueueReadBufferRect);
  }

  void launch_one_of(const Launches& launches, void* total) override {
    const DeviceKernel kernel = kernel_of(launches);
    if (kernel == DeviceKernel::busy) return launch(kernel, busy_blocks, total, Word8{launches.busy_steps});
    if (kernel != DeviceKernel::empty) set_sum_arguments(kernel, total);
    launch(kernel, 1);
  }

  void launch_pack(void* to, void* from, const PackPlan& plan) override {
    launch(DeviceKernel::pack, pack_blocks(plan), to, from, plan);
  }

  void launch_gather(void* to, void* from, void* pieces, std::size_t count) override {
    launch(DeviceKernel::gather, count, to, from, pieces, Word8{count}, Word8{0}, Word8{0});
  }

  // A kernel must not touch a buffer that is mapped. Where the driver keeps it in host memory, neither the
  // unmapping nor the mapping copies anything.
  void launch_gather_mapped(const Transfer& transfer, const PinnedRange& range, void* pieces,
                            std::size_t count) override {
    auto* const buffer = static_cast<cl_mem>(range.handle);
    const auto offset = static_cast<Word8>(transfer.host - range.memory.data());
    if (transfer.direction == Direction::to_device) {
      set_arguments(DeviceKernel::gather, transfer.device, buffer, pieces, Word8{count}, Word8{0}, offset);
    } else {
      set_arguments(DeviceKernel::gather, buffer, transfer.device, pieces, Word8{count}, offset, Word8{0});
    }
    events_.extend_span(2);
    enqueue("clEnqueueUnmapMemObject", clEnqueueUnmapMemObject, buffer, range.memory.data());
    try {
      events_.add([&](cl_event* event) { enqueue_kernel(DeviceKernel::gather, count, event); });
      events_.add([&](cl_event* event) { map_again(range, event); });
    } catch (const Failure&) {
      map_again(range, nullptr);  // its owner goes on using it
      throw;
    }
  }

  void flush() override { target_.check(clFlush(queue()), "clFlush"); }
  void wait() override { target_.check(clFinish(queue()), "clFinish"); }

  void set_timer(Timer timer) override { events_.set_timer(timer); }
  void open_span(std::size_t commands) override { events_.open_span(commands); }
  void close_span() override { events_.close_span(); }

  double take_seconds(const EnqueuedWork& work) override {
    try {
      const double seconds = work.empty() ? 0 : events_.seconds(target_);
      events_.clear();
      return seconds;
    } catch (const Error&) {
      events_.clear();
      throw;
    }
  }

 private:
  std::shared_ptr<Queue> open_another() override { return std::make_shared<OpenclQueue>(target_, context_); }

  [[nodiscard]] cl_command_queue queue() const {
    return events_.timer() == Timer::host ? plain_.get() : profiled_.get();
  }

  cl_command_queue make_queue(cl_command_queue_properties properties) {
    return target_.create("clCreateCommandQueue", clCreateCommandQueue, context_.get(), target_.device,
                          properties);
  }

  Buffer make_buffer(cl_mem_flags flags, std::size_t bytes, void* host) {
    return Buffer(target_.create("clCreateBuffer", clCreateBuffer, context_.get(), CL_MEM_READ_WRITE | flags,
                                 bytes, host));
  }

  std::byte* map(cl_mem buffer, std::size_t bytes, cl_bool blocks, cl_event* event) {
    return static_cast<std::byte*>(target_.create("clEnqueueMapBuffer", clEnqueueMapBuffer, queue(), buffer,
                                                  blocks, CL_MAP_READ | CL_MAP_WRITE, 0U, bytes, 0U, nullptr,
                                                  event));
  }

  void map_again(const PinnedRange& range, cl_event* event) {
    if (map(static_cast<cl_mem>(range.handle), range.memory.size(), CL_FALSE, event) == range.memory.data())
      return;
    throw Unavailable(
        target_.name + " maps a buffer at a new address each time, so it has no gather-mapped for it",
        {"use --host-memory registered, or the mode gather"});
  }

  HostLease lease_mapped(cl_mem_flags flags, std::size_t bytes, void* host) {
    Buffer owned = make_buffer(flags, bytes, host);
    std::byte* const mapped = map(owned.get(), bytes, CL_TRUE, nullptr);
    cl_mem buffer = owned.release();
    return lease({mapped, bytes}, buffer, [this, buffer, mapped] {
      release([&] {
        target_.check(clEnqueueUnmapMemObject(queue(), buffer, mapped, 0, nullptr, nullptr),
                      "clEnqueueUnmapMemObject");
        wait();
      });
      target_.check(clReleaseMemObject(buffer), "clReleaseMemObject");
    });
  }

  template <class Function, class... Arguments>
  void enqueue(const char* call, Function function, Arguments... arguments) {
    events_.add(
        [&](cl_event* event) { target_.check(function(queue(), arguments..., 0, nullptr, event), call); });
  }

  template <class Argument>
  void set_argument(DeviceKernel name, cl_uint index, const Argument& argument) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle, which is a pointer
    const std::size_t bytes = sizeof(Argument);
    target_.check(
        clSetKernelArg((*program_)[name].handle.get(), index, bytes, static_cast<const void*>(&argument)),
        "clSetKernelArg");
  }

  template <class... Arguments>
  void set_arguments([[maybe_unused]] DeviceKernel name, const Arguments&... arguments) {
    [[maybe_unused]] cl_uint index = 0;
    (set_argument(name, index++, arguments), ...);
  }

  // A program's arguments change between its launches, so each launch sets them all.
  void set_sum_arguments(DeviceKernel name, void* total) {
    const cl_uint count = 1U << (static_cast<int>(name) - static_cast<int>(DeviceKernel::sum_1));
    set_argument(name, 0, total);
    for (cl_uint index = 1; index < count; ++index) set_argument(name, index, Word8{index});
  }

  void enqueue_kernel(DeviceKernel name, std::size_t blocks, cl_event* event) {
    const auto& kernel = (*program_)[name];
    const std::size_t threads = grid_blocks(blocks) * kernel.threads;
    target_.check(clEnqueueNDRangeKernel(queue(), kernel.handle.get(), 1, nullptr, &threads, &kernel.threads,
                                         0, nullptr, event),
                  "clEnqueueNDRangeKernel");
  }

  template <class... Arguments>
  void launch(DeviceKernel name, std::size_t blocks, const Arguments&... arguments) {
    set_arguments(name, arguments...);
    events_.add([&](cl_event* event) { enqueue_kernel(name, blocks, event); });
  }

  Target target_;
  SharedContext context_;
  Owned<cl_command_queue, clReleaseCommandQueue> plain_;
  Owned<cl_command_queue, clReleaseCommandQueue> profiled_;
  std::optional<Program> program_;
  Buffer spare_;
  CommandEvents events_;
};

}  // namespace
}  // namespace opencl

std::unique_ptr<Device> backend::open_device(std::size_t index) {
  const opencl::Target target(index);
  return make_queue_device(std::make_shared<opencl::OpenclQueue>(target, opencl::new_context(target)));
}

}  // namespace readbench
