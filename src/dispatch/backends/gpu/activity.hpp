// The activity timer: the device's own record of each copy and kernel. Only CUDA has one, through CUPTI.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "dispatch/backends/queue/queue.hpp"

namespace readbench::gpu {

// Tracing slows every call of the runtime, so it is on only while one of these lives. It hears of the whole
// process, so two devices must not work at once.
class ActivityTimer {
 public:
  virtual ~ActivityTimer() = default;

  // As Queue::take_seconds.
  virtual double take_seconds(const EnqueuedWork& work) = 0;
};

// Why there can be no such timer, or nothing if there can.
std::optional<std::string> activity_obstacle();

// Only without an obstacle. Throws Unavailable if the tracer refuses, as it does under another profiler.
std::unique_ptr<ActivityTimer> start_activity_timer();

}  // namespace readbench::gpu
