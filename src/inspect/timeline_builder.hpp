// What the readers share. It takes a trace's events in any order, and joins the host's to the device's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "inspect/timeline.hpp"

namespace readbench::inspect {

// What a function of CUDA, HIP or OpenCL does. Nothing for those that the analysis has no use for.
std::optional<CallKind> kind_of_call(std::string_view function);

// The number that a tracer gives both to a call and to the work that it launched.
struct Correlation {
  static constexpr std::int64_t none = INT64_MIN;

  Id process = 0;  // 0 where the format does not say which process a device's event belongs to
  std::int64_t number = none;

  auto operator<=>(const Correlation&) const = default;
};

enum class Activity : std::uint8_t { kernel, readback, upload, other_transfer, unknown_copy };

struct DeviceEvent {
  Readback details;  // other work has only a time, a device, a stream and bytes
  Correlation correlation;
  Id name = 0;
  Activity activity = Activity::kernel;
  std::uint32_t calls_before = 0;  // in the file; the builder sets it
};

// What the arguments of a hipMemcpy call say.
struct HipCopy {
  Activity activity = Activity::unknown_copy;
  std::uint64_t bytes = 0;
};

// CUPTI's record of what a call waits for: all that `source` was given before the call numbered `before`.
struct StreamWait {
  Correlation call;
  Id device = 0;
  Id source = 0;
  std::int64_t before = 0;
  Id waiting_stream = no_id;  // without one, the host waits
};

class TimelineBuilder {
 public:
  // Readers add names, places and notes themselves.
  Timeline timeline;

  Id add_call(const Call& call, Correlation correlation);
  void add_hip_copy(Id call, HipCopy copy) { hip_copies_[call] = copy; }
  void add_dependency(Id call, Correlation on) { dependencies_.emplace_back(call, on); }
  void add_stream_wait(const StreamWait& wait) { stream_waits_.push_back(wait); }
  void add_event(DeviceEvent event);

  // A PyTorch operator or a user's range, without the counters that PyTorch appends to their names.
  void add_scope(Interval time, Id thread, std::string_view name, ScopeKind kind);

  // Counts an event that was left out as damaged.
  void skip_event(bool may_be_readback);

  Timeline finish();

 private:
  struct NumberedCall {
    Correlation correlation;
    Id call = 0;

    auto operator<=>(const NumberedCall&) const = default;
  };

  [[nodiscard]] Id find_call(Correlation correlation, Id near, Time latest_start) const;
  [[nodiscard]] Id process_of(Id call) const { return timeline.threads[timeline.calls[call].thread].process; }

  void drop_clamped_times();
  void match_opencl_by_order();
  void give_devices_their_process();
  void apply_hip_copies();
  void add_page_faults();
  void resolve_stream_waits();
  void store(const DeviceEvent& event);

  std::deque<DeviceEvent> events_;
  std::vector<NumberedCall> numbered_calls_;
  std::map<Id, HipCopy> hip_copies_;
  std::vector<std::pair<Id, Correlation>> dependencies_;
  std::vector<StreamWait> stream_waits_;
  std::size_t skipped_events_ = 0;
  std::size_t unknown_copies_ = 0;
};

}  // namespace readbench::inspect
