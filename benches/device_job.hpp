// Single requests on a real device, for the benchmarks that time them one by one or run several at once.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "benches/device_axes.hpp"
#include "harness/case_setup.hpp"

namespace readbench {

// No events and no fences: only the calls of a bare loop.
inline constexpr Timing untimed_device{.timer = Timer::host, .fences = false};

// A request that one submit() takes, with its buffers. It can be submitted after `prepare`.
struct DeviceJob {
  Device* device;
  std::shared_ptr<const Request> request;
  std::function<void(Pattern)> prepare;
  std::function<std::size_t()> verify;
};

// One copy, by the bytes, direction, engine, host memory and offset of `like`. Copies that run at once differ
// in their `role`, or in the device of `like`.
DeviceJob link_copy(CaseSetup& setup, const Case& like, Device& device, const std::string& role);

// The host memory that such a copy takes.
std::size_t link_copy_memory(std::size_t bytes, Direction direction);

// Launches that are submitted `times` times before they are verified. Empty ones have nothing to verify.
DeviceJob launch_job(Device& device, Launches launches, Mode mode, std::size_t times);

// A request from its submission on. If an error passes, it is still waited for, since its buffer goes next.
class RunningJob {
 public:
  RunningJob(Device& device, const Request& request);
  explicit RunningJob(const DeviceJob& job) : RunningJob(*job.device, *job.request) {}
  ~RunningJob();
  RunningJob(const RunningJob&) = delete;
  RunningJob& operator=(const RunningJob&) = delete;

  // Returns the time since the submission began.
  Nanoseconds wait();

 private:
  Device& device_;
  Nanoseconds start_ = steady_now();
  bool running_ = true;
};

// Submits and waits, with no other call, and returns how long that took.
Nanoseconds time_request(Device& device, const Request& request);

// An Operation::summarize.
StepRows median_figures(const FigureSeries& series);

}  // namespace readbench
