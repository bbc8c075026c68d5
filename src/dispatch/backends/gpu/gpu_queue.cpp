// The queue of the CUDA and HIP plug-ins: one stream.
#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "dispatch/backends/gpu/activity.hpp"
#include "dispatch/backends/gpu/context.hpp"
#include "dispatch/backends/gpu/copier.hpp"
#include "dispatch/backends/gpu/kernels.hpp"
#include "dispatch/backends/plugin.hpp"
#include "dispatch/backends/queue/queue.hpp"

namespace readbench {
namespace gpu {
namespace {

// Enough that a sample of several short requests creates no event while it is timed.
constexpr std::size_t ready_events = 16;

const void* address_of(DeviceKernel kernel) { return kernel_address(static_cast<std::size_t>(kernel)); }

// The null stream would wait for every other one, and neither a batch nor a capture may use it.
Stream new_stream(const Context& context) {
  Stream stream = nullptr;
  GPU_CALL(context, StreamCreateWithFlags, &stream, GPU(StreamNonBlocking));
  return stream;
}

class GpuQueue final : public Queue {
 public:
  explicit GpuQueue(int index)
      : context_(index),
        batches_take_host_addresses_(context_.batches_take_host_addresses()),
        stream_(new_stream(context_)),
        copier_(context_, stream_) {
    for (std::size_t i = 0; i < numbers_.size(); ++i) {
      numbers_[i] = i;
      sum_arguments_[i] = &numbers_[i];
    }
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

  // Left to itself, HIP takes the node nearest the device, whatever the thread's policy.
  HostLease allocate_pinned(std::size_t bytes, [[maybe_unused]] bool by_policy) override {
    void* memory = nullptr;
#ifdef READBENCH_FOR_HIP
    GPU_CALL(context_, HostMalloc, &memory, bytes, by_policy ? hipHostMallocNumaUser : hipHostMallocDefault);
    const auto free = [this, memory] { GPU_CALL(context_, HostFree, memory); };
#else
    GPU_CALL(context_, HostAlloc, &memory, bytes, cudaHostAllocDefault);
    const auto free = [this, memory] { GPU_CALL(context_, FreeHost, memory); };
#endif
    return lease({static_cast<std::byte*>(memory), bytes}, nullptr, free);
  }

  HostLease register_memory(std::span<std::byte> memory) override {
    GPU_CALL(context_, HostRegister, memory.data(), memory.size(), GPU(HostRegisterDefault));
    return lease(memory, nullptr, [this, memory] { GPU_CALL(context_, HostUnregister, memory.data()); });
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
    copier_.reserve(commands);
  }

  void copy(const Transfer& transfer, const Extent& extent) override { copier_.copy(transfer, extent); }

#if GPU_HAS_BATCH
  void copy_batch(const Transfer& transfer, std::span<const Extent> extents) override {
    const PinnedRange* const range =
        batches_take_host_addresses_ ? nullptr : pinned().holding({transfer.host, 1});
    std::byte* const host = range == nullptr ? transfer.host : device_address(transfer.host, *range);
    copier_.copy_batch({transfer.direction, host, transfer.device}, extents);
  }
#endif

  DeviceGraph record(const std::function<void()>& enqueue) override {
    const auto graph =
        own(capture(enqueue), [this](Graph owned) { GPU_CALL(context_, GraphDestroy, owned); });
    GraphExec built = nullptr;
    GPU_CALL(context_, GraphInstantiateWithFlags, &built, graph.get(), 0);
    // Older HIP runtimes replay from the captured graph, so it stays as long.
    DeviceGraph ready =
        own(built, [this, graph](GraphExec owned) { GPU_CALL(context_, GraphExecDestroy, owned); });
#ifndef READBENCH_FOR_HIP
    // The first launch would otherwise do this.
    GPU_CALL(context_, GraphUpload, built, stream_);
    wait();
#endif
    return ready;
  }

  void replay(const DeviceGraph& graph) override {
    GPU_CALL(context_, GraphLaunch, static_cast<GraphExec>(graph.get()), stream_);
  }

  void launch_one_of(const Launches& launches, void* total) override {
    if (launches.busy_steps != 0)
      return launch(DeviceKernel::busy, busy_blocks, threads_per_block, total, Word8{launches.busy_steps});
    numbers_[0] = reinterpret_cast<std::uintptr_t>(total);
    launch_with(kernel_of(launches), 1, 1, sum_arguments_.data());
  }

  void launch_pack(void* to, void* from, const PackPlan& plan) override {
    launch(DeviceKernel::pack, pack_blocks(plan), threads_per_block, to, from, plan);
  }

  void launch_gather(void* to, void* from, void* pieces, std::size_t count) override {
    launch(DeviceKernel::gather, count, threads_per_block, to, from, pieces, Word8{count});
  }

  void launch_gather_mapped(const Transfer& transfer, const PinnedRange& range, void* pieces,
                            std::size_t count) override {
    void* const host = device_address(transfer.host, range);
    if (transfer.direction == Direction::to_device)
      return launch_gather(transfer.device, host, pieces, count);
    launch_gather(host, transfer.device, pieces, count);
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

  void open_span(std::size_t /*commands*/) override { record_event(); }
  void close_span() override { record_event(); }

  double take_seconds(const EnqueuedWork& work) override {
    if (activity_) return activity_->take_seconds(work);
    const std::size_t recorded = std::exchange(recorded_events_, 0);
    double seconds = 0;
    for (std::size_t i = 0; !work.empty() && i + 1 < recorded; i += 2) {
      float milliseconds = 0;
      GPU_CALL(context_, EventElapsedTime, &milliseconds, events_[i], events_[i + 1]);
      seconds += 1e-3 * milliseconds;
    }
    return seconds;
  }

 private:
  std::shared_ptr<Queue> open_another() override { return std::make_shared<GpuQueue>(context_.index()); }

  // With unified addresses, all pinned and registered memory is mapped, though perhaps at another address.
  std::byte* device_address(const std::byte* host, const PinnedRange& range) const {
    void* start = nullptr;
    GPU_CALL(context_, HostGetDevicePointer, &start, range.memory.data(), 0);
    return static_cast<std::byte*>(start) + (host - range.memory.data());
  }

  // The caller destroys it.
  Graph capture(const std::function<void()>& enqueue) const {
    Graph graph = nullptr;
    GPU_CALL(context_, StreamBeginCapture, stream_, GPU(StreamCaptureModeThreadLocal));
    try {
      enqueue();
    } catch (const Error&) {
      // A stream that is still capturing refuses every wait.
      if (GPU(StreamEndCapture)(stream_, &graph) == GPU(Success)) static_cast<void>(GPU(GraphDestroy)(graph));
      throw;
    }
    GPU_CALL(context_, StreamEndCapture, stream_, &graph);
    return graph;
  }

  template <class Element, class Free>
  std::shared_ptr<Element> own(Element* object, Free free) {
    return {object,
            [this, alive = shared_from_this(), free](Element* owned) { release([&] { free(owned); }); }};
  }

  template <class... Arguments>
  void launch(DeviceKernel kernel, std::size_t blocks, std::size_t threads, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> addresses{static_cast<void*>(&arguments)...};
    launch_with(kernel, blocks, threads, addresses.data());
  }

  void launch_with(DeviceKernel kernel, std::size_t blocks, std::size_t threads, void** arguments) {
    GPU_CALL(context_, LaunchKernel, address_of(kernel), dim3(static_cast<unsigned>(grid_blocks(blocks))),
             dim3(static_cast<unsigned>(threads)), arguments, 0, stream_);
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
  bool batches_take_host_addresses_;
  Stream stream_;
  Copier copier_;
  std::array<Word8, most_launch_arguments> numbers_{};  // the total's address, and then 1, 2, ...
  std::array<void*, most_launch_arguments> sum_arguments_{};
  std::vector<Event> events_;  // in pairs
  std::size_t recorded_events_ = 0;
  std::unique_ptr<ActivityTimer> activity_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Device> backend::open_device(std::size_t index) {
  return make_queue_device(std::make_shared<gpu::GpuQueue>(static_cast<int>(index)));
}

}  // namespace readbench
