// The queue of the CUDA and HIP plug-ins: one stream.
#include <array>
#include <vector>

#include "dispatch/backends/gpu/activity.hpp"
#include "dispatch/backends/gpu/context.hpp"
#include "dispatch/backends/gpu/kernels.hpp"
#include "dispatch/backends/plugin.hpp"
#include "dispatch/backends/queue/queue.hpp"

namespace readbench {
namespace gpu {
namespace {

// Enough that a sample of several short requests creates no event while it is timed.
constexpr std::size_t ready_events = 16;

const void* address_of(DeviceKernel kernel) {
  if (kernel == DeviceKernel::empty) return empty_kernel();
  return kernel == DeviceKernel::pack ? pack_kernel() : gather_kernel();
}

class GpuQueue final : public Queue {
 public:
  explicit GpuQueue(int index) : context_(index) {
    // The null stream would wait for every other one, and the batch call refuses it.
    GPU_CALL(context_, StreamCreateWithFlags, &stream_, GPU(StreamNonBlocking));
  }

  ~GpuQueue() override {
    activity_.reset();
    for (const Event event : events_) release([&] { GPU_CALL(context_, EventDestroy, event); });
    release([&] { GPU_CALL(context_, StreamDestroy, stream_); });
  }

  DeviceInfo describe() override {
    auto info = context_.describe();
    if (!activity_obstacle()) info.timers.push_back({.timer = Timer::activity});
    return info;
  }

  DeviceMemory allocate(std::size_t bytes) override {
    void* memory = nullptr;
    GPU_CALL(context_, Malloc, &memory, bytes);
    return own(memory, [this](void* owned) { GPU_CALL(context_, Free, owned); });
  }

  HostLease allocate_pinned(std::size_t bytes) override {
    void* memory = nullptr;
#ifdef READBENCH_FOR_HIP
    GPU_CALL(context_, HostMalloc, &memory, bytes, hipHostMallocDefault);
    return own(static_cast<std::byte*>(memory), [this](void* owned) { GPU_CALL(context_, HostFree, owned); });
#else
    GPU_CALL(context_, HostAlloc, &memory, bytes, cudaHostAllocDefault);
    return own(static_cast<std::byte*>(memory), [this](void* owned) { GPU_CALL(context_, FreeHost, owned); });
#endif
  }

  HostLease register_memory(std::span<std::byte> memory) override {
    GPU_CALL(context_, HostRegister, memory.data(), memory.size(), GPU(HostRegisterDefault));
    return own(memory.data(), [this](void* owned) { GPU_CALL(context_, HostUnregister, owned); });
  }

  // From pageable memory, GPU(Memcpy) may return while the last bytes are still on their way.
  void write(void* to, std::span<const std::byte> bytes) override {
    GPU_CALL(context_, MemcpyAsync, to, bytes.data(), bytes.size(), GPU(MemcpyHostToDevice), stream_);
    wait();
  }

  // The runtime loads a kernel when it is first named.
  void prepare(DeviceKernel kernel) override {
    GPU(FuncAttributes) attributes{};
    GPU_CALL(context_, FuncGetAttributes, &attributes, address_of(kernel));
  }

  void reserve(std::size_t commands) override {
    context_.select();
    if (GPU_HAS_BATCH && batch_bytes_.size() < commands) {
      batch_to_.resize(commands);
      batch_from_.resize(commands);
      batch_bytes_.resize(commands);
    }
  }

  void read(std::byte* to, void* from, const Extent& extent) override {
    to += extent.target_offset;
    from = static_cast<std::byte*>(from) + extent.offset;
    if (extent.rows == 1) {
      GPU_CALL(context_, MemcpyAsync, to, from, extent.row_bytes, GPU(MemcpyDeviceToHost), stream_);
    } else {
      GPU_CALL(context_, Memcpy2DAsync, to, extent.target_pitch, from, extent.pitch, extent.row_bytes,
               extent.rows, GPU(MemcpyDeviceToHost), stream_);
    }
  }

#if GPU_HAS_BATCH
  void read_batch(std::byte* to, void* from, std::span<const Extent> extents) override {
    for (std::size_t i = 0; i < extents.size(); ++i) {
      batch_to_[i] = to + extents[i].target_offset;
      batch_from_[i] = static_cast<std::byte*>(from) + extents[i].offset;
      batch_bytes_[i] = extents[i].row_bytes;
    }
    // In stream order, so that the batch reads what the packing kernel wrote.
    cudaMemcpyAttributes attributes{};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    std::size_t first_copy = 0;
#if CUDART_VERSION >= 13000
    GPU_CALL(context_, MemcpyBatchAsync, batch_to_.data(), batch_from_.data(), batch_bytes_.data(),
             extents.size(), &attributes, &first_copy, 1, stream_);
#else
    std::size_t failed_copy = 0;
    GPU_CALL(context_, MemcpyBatchAsync, batch_to_.data(), batch_from_.data(), batch_bytes_.data(),
             extents.size(), &attributes, &first_copy, 1, &failed_copy, stream_);
#endif
  }
#endif

  void launch_empty() override { launch(DeviceKernel::empty, 1, 1); }

  void launch_pack(void* to, void* from, const PackPlan& plan) override {
    launch(DeviceKernel::pack, divide_up(plan.words, threads_per_block), threads_per_block, to, from, plan);
  }

  void launch_gather(void* to, void* from, void* pieces, std::size_t count) override {
    launch(DeviceKernel::gather, count, threads_per_block, to, from, pieces, Word8{count});
  }

  void wait() override { GPU_CALL(context_, StreamSynchronize, stream_); }

  void set_timer(Timer timer) override {
    if (timer == Timer::activity) {
      if (const auto obstacle = activity_obstacle()) {
        throw Unavailable(context_.name() + " has no activity timer: " + *obstacle,
                          {"run with --timing event"});
      }
      if (!activity_) activity_ = start_activity_timer();
      return;
    }
    while (timer == Timer::event && events_.size() < ready_events) add_event();
    activity_.reset();
  }

  void open_span() override { record_event(); }
  void close_span() override { record_event(); }

  double take_seconds(const Work& work) override {
    if (activity_) return activity_->take_seconds(work);
    const std::size_t recorded = std::exchange(recorded_events_, 0);
    double seconds = 0;
    for (std::size_t i = 0; work.kernels + work.copies > 0 && i + 1 < recorded; i += 2) {
      float milliseconds = 0;
      GPU_CALL(context_, EventElapsedTime, &milliseconds, events_[i], events_[i + 1]);
      seconds += 1e-3 * milliseconds;
    }
    return seconds;
  }

 private:
  template <class Element, class Free>
  std::shared_ptr<Element> own(Element* memory, Free free) {
    return {memory,
            [this, alive = shared_from_this(), free](Element* owned) { release([&] { free(owned); }); }};
  }

  template <class... Arguments>
  void launch(DeviceKernel kernel, std::size_t blocks, std::size_t threads, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments) + 1> addresses{static_cast<void*>(&arguments)...};
    GPU_CALL(context_, LaunchKernel, address_of(kernel), dim3(static_cast<unsigned>(grid_blocks(blocks))),
             dim3(static_cast<unsigned>(threads)), addresses.data(), 0, stream_);
  }

  void add_event() {
    Event event = nullptr;
    GPU_CALL(context_, EventCreate, &event);
    events_.push_back(event);
  }

  void record_event() {
    if (recorded_events_ == events_.size()) add_event();
    GPU_CALL(context_, EventRecord, events_[recorded_events_], stream_);
    ++recorded_events_;
  }

  Context context_;
  Stream stream_ = nullptr;
  std::vector<Event> events_;  // in pairs
  std::size_t recorded_events_ = 0;
  std::unique_ptr<ActivityTimer> activity_;
  std::vector<void*> batch_to_;
  std::vector<void*> batch_from_;
  std::vector<std::size_t> batch_bytes_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Device> backend::open_device(std::size_t index) {
  return make_queue_device(std::make_shared<gpu::GpuQueue>(static_cast<int>(index)));
}

}  // namespace readbench
