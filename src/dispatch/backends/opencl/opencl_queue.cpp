// The queue of the OpenCL plug-in. Both of its device timers read the commands' profiling events.
#include <array>
#include <optional>
#include <vector>

#include "dispatch/backends/opencl/program.hpp"
#include "dispatch/backends/plugin.hpp"
#include "dispatch/backends/queue/busy_time.hpp"
#include "dispatch/backends/queue/queue.hpp"

namespace readbench {
namespace opencl {
namespace {

using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Event = Owned<cl_event, clReleaseEvent>;

class OpenclQueue final : public Queue {
 public:
  explicit OpenclQueue(std::size_t index) : target_(index) {
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(target_.platform), 0};
    context_.reset(target_.create("clCreateContext", clCreateContext, properties.data(), 1U, &target_.device,
                                  nullptr, nullptr));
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
  HostLease allocate_pinned(std::size_t bytes) override { return map(CL_MEM_ALLOC_HOST_PTR, bytes, nullptr); }

  HostLease register_memory(std::span<std::byte> memory) override {
    return map(CL_MEM_USE_HOST_PTR, memory.size(), memory.data());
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
    const std::size_t timed_events = events_.size();
    if (kernel == DeviceKernel::empty) launch_empty();
    if (kernel == DeviceKernel::pack) launch_pack(spare_.get(), spare_.get(), {});
    if (kernel == DeviceKernel::gather) launch_gather(spare_.get(), spare_.get(), spare_.get(), 0);
    wait();
    events_.resize(timed_events);
    (*program_)[kernel].launched = true;
  }

  void reserve(std::size_t commands) override {
    constexpr std::size_t short_requests = 16;
    events_.reserve(commands + short_requests);
    spans_.reserve(short_requests);
  }

  void read(std::byte* to, void* from, const Extent& extent) override {
    auto* const buffer = static_cast<cl_mem>(from);
    to += extent.target_offset;
    if (extent.rows == 1) {
      enqueue("clEnqueueReadBuffer", clEnqueueReadBuffer, buffer, CL_FALSE, extent.offset, extent.row_bytes,
              to);
      return;
    }
    const std::array<std::size_t, 3> origin{extent.offset % extent.pitch, extent.offset / extent.pitch, 0};
    const std::array<std::size_t, 3> host_origin{};
    const std::array<std::size_t, 3> region{extent.row_bytes, extent.rows, 1};
    enqueue("clEnqueueReadBufferRect", clEnqueueReadBufferRect, buffer, CL_FALSE, origin.data(),
            host_origin.data(), region.data(), extent.pitch, 0U, extent.target_pitch, 0U, to);
  }

  void launch_empty() override { launch(DeviceKernel::empty, 1); }

  void launch_pack(void* to, void* from, const PackPlan& plan) override {
    launch(DeviceKernel::pack, divide_up(plan.words, (*program_)[DeviceKernel::pack].threads), to, from,
           plan);
  }

  void launch_gather(void* to, void* from, void* pieces, std::size_t count) override {
    launch(DeviceKernel::gather, count, to, from, pieces, Word8{count});
  }

  void wait() override { target_.check(clFinish(queue()), "clFinish"); }

  void set_timer(Timer timer) override { timer_ = timer; }
  void open_span() override { span_start_ = events_.size(); }
  void close_span() override { spans_.push_back({span_start_, events_.size() - 1}); }

  double take_seconds(const Work& work) override {
    // Moved out one by one, so that both lists keep their room.
    const std::vector<Event> events(std::move_iterator(events_.begin()), std::move_iterator(events_.end()));
    const auto spans = spans_;
    events_.clear();
    spans_.clear();
    if (work.kernels + work.copies == 0) return 0;

    std::vector<Interval> intervals;
    if (timer_ == Timer::event) {
      for (const auto& [first, last] : spans) {
        intervals.push_back(interval(events[first], CL_PROFILING_COMMAND_QUEUED, events[last]));
      }
    } else {
      for (const auto& event : events)
        intervals.push_back(interval(event, CL_PROFILING_COMMAND_START, event));
    }
    return busy_seconds(intervals);
  }

 private:
  struct EventSpan {
    std::size_t first;
    std::size_t last;
  };

  [[nodiscard]] cl_command_queue queue() const {
    return timer_ == Timer::host ? plain_.get() : profiled_.get();
  }

  cl_command_queue make_queue(cl_command_queue_properties properties) {
    return target_.create("clCreateCommandQueue", clCreateCommandQueue, context_.get(), target_.device,
                          properties);
  }

  Buffer make_buffer(cl_mem_flags flags, std::size_t bytes, void* host) {
    return Buffer(target_.create("clCreateBuffer", clCreateBuffer, context_.get(), CL_MEM_READ_WRITE | flags,
                                 bytes, host));
  }

  HostLease map(cl_mem_flags flags, std::size_t bytes, void* host) {
    Buffer owned = make_buffer(flags, bytes, host);
    void* const mapped = target_.create("clEnqueueMapBuffer", clEnqueueMapBuffer, queue(), owned.get(),
                                        CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0U, bytes, 0U, nullptr, nullptr);
    return {static_cast<std::byte*>(mapped),
            [this, alive = shared_from_this(), buffer = owned.release()](void* memory) {
              release([&] {
                target_.check(clEnqueueUnmapMemObject(queue(), buffer, memory, 0, nullptr, nullptr),
                              "clEnqueueUnmapMemObject");
                wait();
              });
              release([&] { target_.check(clReleaseMemObject(buffer), "clReleaseMemObject"); });
            }};
  }

  template <class Function, class... Arguments>
  void enqueue(const char* call, Function function, Arguments... arguments) {
    cl_event event = nullptr;
    target_.check(function(queue(), arguments..., 0, nullptr, timer_ == Timer::host ? nullptr : &event),
                  call);
    if (timer_ != Timer::host) events_.emplace_back(event);
  }

  template <class... Arguments>
  void launch(DeviceKernel name, std::size_t blocks, const Arguments&... arguments) {
    const auto& kernel = (*program_)[name];
    [[maybe_unused]] auto set_next = [&, index = cl_uint{0}](const void* value, std::size_t bytes) mutable {
      target_.check(clSetKernelArg(kernel.handle.get(), index++, bytes, value), "clSetKernelArg");
    };
    (set_next(static_cast<const void*>(&arguments), sizeof(Arguments)), ...);
    const std::size_t threads = grid_blocks(blocks) * kernel.threads;
    enqueue("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel, kernel.handle.get(), 1U, nullptr, &threads,
            &kernel.threads);
  }

  [[nodiscard]] Interval interval(const Event& first, cl_profiling_info from, const Event& last) const {
    const auto time = [&](const Event& event, cl_profiling_info key) {
      cl_ulong nanoseconds = 0;
      target_.check(clGetEventProfilingInfo(event.get(), key, sizeof nanoseconds, &nanoseconds, nullptr),
                    "clGetEventProfilingInfo");
      return nanoseconds;
    };
    const Interval times{time(first, from), time(last, CL_PROFILING_COMMAND_END)};
    if (times.valid()) return times;
    throw Failure(target_.name + ": a profiling event lacks its times", {"run with --timing host"});
  }

  Target target_;
  Owned<cl_context, clReleaseContext> context_;
  Owned<cl_command_queue, clReleaseCommandQueue> plain_;
  Owned<cl_command_queue, clReleaseCommandQueue> profiled_;
  std::optional<Program> program_;
  Buffer spare_;
  Timer timer_ = Timer::host;
  std::vector<Event> events_;
  std::vector<EventSpan> spans_;
  std::size_t span_start_ = 0;
};

}  // namespace
}  // namespace opencl

std::unique_ptr<Device> backend::open_device(std::size_t index) {
  return make_queue_device(std::make_shared<opencl::OpenclQueue>(index));
}

}  // namespace readbench
