// All that a back end implements: one in-order queue on one device. make_queue_device() builds the modes, the
// staging buffer, the fences and the counters on it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "dispatch/backends/queue/kernel_plans.hpp"
#include "dispatch/device.hpp"

namespace readbench {

// Owns memory on the device. Only the queue that made it knows what the pointer means.
using DeviceMemory = std::shared_ptr<void>;

// What was enqueued, against which a timer checks its records.
struct Work {
  std::size_t kernels = 0;
  std::size_t copies = 0;
  std::size_t copied_bytes = 0;
};

// Every call throws as Device's do. Memory keeps its queue alive.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  // With `modes` and `timers` holding only batch-api and activity, where the runtime has them.
  virtual DeviceInfo describe() = 0;

  // No size is zero.
  virtual DeviceMemory allocate(std::size_t bytes) = 0;
  virtual HostLease allocate_pinned(std::size_t bytes) = 0;
  virtual HostLease register_memory(std::span<std::byte> memory) = 0;

  // Returns once the bytes are on the device. No timer counts it.
  virtual void write(void* to, std::span<const std::byte> bytes) = 0;

  // Untimed: after these, launching `kernel` loads nothing, and so many commands allocate nothing.
  virtual void prepare(DeviceKernel kernel) = 0;
  virtual void reserve(std::size_t commands) = 0;

  // These only enqueue. Extents are relative to `from` and `to`.
  virtual void read(std::byte* to, void* from, const Extent& extent) = 0;
  virtual void read_batch(std::byte* /*to*/, void* /*from*/, std::span<const Extent> /*extents*/) {
    throw Unavailable("this runtime has no call for a batch of copies");
  }
  virtual void launch_empty() = 0;
  virtual void launch_pack(void* to, void* from, const PackPlan& plan) = 0;
  virtual void launch_gather(void* to, void* from, void* pieces, std::size_t count) = 0;

  virtual void wait() = 0;

  // On an idle queue. Throws Unavailable for a timer that it lacks, and then keeps the last one.
  virtual void set_timer(Timer timer) = 0;

  // Under the event timer, before a request's first command and after its last.
  virtual void open_span() = 0;
  virtual void close_span() = 0;

  // On an idle queue: the event or activity timer's time for `work`, which is all since the last call. The
  // records go even if it throws, and for no work they go unread.
  virtual double take_seconds(const Work& work) = 0;

  // Releasing memory cannot throw, so its first error waits here for the next collect().
  std::optional<Failure> take_release_error() { return std::exchange(release_error_, {}); }

 protected:
  template <class Release>
  void release(Release&& action) noexcept {
    try {
      action();
    } catch (const Error& error) {
      if (!release_error_) release_error_.emplace(error.what(), error.hints());
    }
  }

 private:
  std::optional<Failure> release_error_;
};

std::unique_ptr<Device> make_queue_device(std::shared_ptr<Queue> queue);

}  // namespace readbench
