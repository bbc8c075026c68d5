// All that a back end implements: one in-order queue on one device. make_queue_device() builds the modes, the
// staging buffer, the fences and the counters on it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "dispatch/backends/queue/kernel_plans.hpp"
#include "dispatch/backends/queue/pinned_ranges.hpp"
#include "dispatch/device.hpp"

namespace readbench {

// Owns memory on the device. Only the queue that made it knows what the pointer means.
using DeviceMemory = std::shared_ptr<void>;

// Commands that were recorded once, to be replayed.
using DeviceGraph = std::shared_ptr<void>;

// The most copies in one batch call or one graph. A staging build of ROCm 7.15 has faulted on a batch of
// more, and CUDA 13.0's driver on one of 51,828.
inline constexpr std::size_t most_copies_at_once = 8192;

template <class Action>
void for_each_batch(std::span<const Extent> extents, Action&& action) {
  for (std::size_t first = 0; first < extents.size(); first += most_copies_at_once) {
    action(extents.subspan(first, std::min(most_copies_at_once, extents.size() - first)));
  }
}

// The two ends of some copies. An extent's `offset` counts from `device`, and its `target_offset` from
// `host`.
struct Transfer {
  Direction direction = Direction::to_host;
  std::byte* host = nullptr;
  void* device = nullptr;

  bool operator==(const Transfer&) const = default;
};

// What was enqueued, against which a timer checks its records.
struct EnqueuedWork {
  std::size_t kernels = 0;
  std::size_t copies = 0;
  std::size_t copied_bytes = 0;
  bool has_uploads = false;
  std::size_t replayed = 0;  // the commands of graphs, which count in none of the above

  [[nodiscard]] std::size_t commands() const { return kernels + copies + replayed; }
  [[nodiscard]] bool empty() const { return commands() == 0; }
};

// Every call throws as Device's do. Memory keeps its queue alive.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  // With `modes` and `timers` holding only batch-api, graph and activity, where the runtime has them.
  virtual DeviceInfo describe() = 0;

  // Another queue on this device. The two share their pinned memory.
  std::shared_ptr<Queue> sibling() {
    auto other = open_another();
    other->pinned_ = pinned_;
    return other;
  }

  // No size is zero. Host memory is listed in pinned() while its lease lives. With `by_policy`, its pages are
  // taken before the call returns, by the calling thread's NUMA policy.
  virtual DeviceMemory allocate(std::size_t bytes) = 0;
  virtual HostLease allocate_pinned(std::size_t bytes, bool by_policy) = 0;
  virtual HostLease register_memory(std::span<std::byte> memory) = 0;

  // Returns once the bytes are on the device. No timer counts it.
  virtual void write(void* to, std::span<const std::byte> bytes) = 0;

  // Untimed: after these, launching `kernel` loads nothing, and so many commands allocate nothing.
  virtual void prepare(DeviceKernel kernel) = 0;
  virtual void reserve(std::size_t commands) = 0;

  // These only enqueue.
  virtual void copy(const Transfer& transfer, const Extent& extent) = 0;
  virtual void copy_batch(const Transfer& /*transfer*/, std::span<const Extent> /*extents*/) {
    throw Unavailable("this runtime has no call for a batch of copies");
  }
  virtual void replay(const DeviceGraph& /*graph*/) {}
  virtual void launch_one_of(const Launches& launches, void* total) = 0;
  virtual void launch_pack(void* to, void* from, const PackPlan& plan) = 0;
  virtual void launch_gather(void* to, void* from, void* pieces, std::size_t count) = 0;

  // The same kernel between the device's memory and the host's, which lies in `range`.
  virtual void launch_gather_mapped(const Transfer& transfer, const PinnedRange& range, void* pieces,
                                    std::size_t count) = 0;

  // On an idle queue: the copies and launches that `enqueue` makes. None of them runs.
  virtual DeviceGraph record(const std::function<void()>& /*enqueue*/) {
    throw Unavailable("this runtime has no graphs");
  }

  // For a runtime that may hold commands back until the next wait.
  virtual void flush() {}
  virtual void wait() = 0;

  // On an idle queue. Throws Unavailable for a timer that it lacks, and then keeps the last one.
  virtual void set_timer(Timer timer) = 0;

  // Under the event timer, before the first of a request's kernels and copies, and after the last.
  virtual void open_span(std::size_t commands) = 0;
  virtual void close_span() = 0;

  // On an idle queue: the event or activity timer's time for `work`, which is all since the last call. The
  // records go even if it throws, and for no work they go unread.
  virtual double take_seconds(const EnqueuedWork& work) = 0;

  // Releasing memory cannot throw, so its first error waits here for the next collect().
  std::optional<Failure> take_release_error() { return std::exchange(release_error_, {}); }

  [[nodiscard]] const PinnedRanges& pinned() const { return *pinned_; }

 protected:
  virtual std::shared_ptr<Queue> open_another() = 0;

  // Lists `memory` as pinned until the lease ends, and then calls `unpin`.
  template <class Unpin>
  HostLease lease(std::span<std::byte> memory, void* handle, Unpin unpin) {
    pinned_->add(memory, handle);
    return {memory.data(), [this, alive = shared_from_this(), unpin](std::byte* start) {
              pinned_->remove(start);
              release(unpin);
            }};
  }

  template <class Release>
  void release(Release&& action) noexcept {
    try {
      action();
    } catch (const Error& error) {
      if (!release_error_) release_error_.emplace(error.what(), error.hints());
    }
  }

 private:
  std::shared_ptr<PinnedRanges> pinned_ = std::make_shared<PinnedRanges>();
  std::optional<Failure> release_error_;
};

std::unique_ptr<Device> make_queue_device(std::shared_ptr<Queue> queue);

}  // namespace readbench
