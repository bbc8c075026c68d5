#include "inspect/timeline_builder.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>

#include "base/text.hpp"

namespace readbench::inspect {
namespace {

// ProfilerStep#7, or a user's range such as "iteration 7".
bool names_a_step(std::string_view name) {
  if (name.empty() || name.size() > 32 || name.back() < '0' || name.back() > '9') return false;
  constexpr std::array words{"profilerstep", "step", "iter", "iteration"};
  const auto word = lower(name.substr(0, name.find_last_not_of("0123456789#_-:= ") + 1));
  return std::ranges::find(words, word) != words.end();
}

}  // namespace

std::optional<CallKind> kind_of_call(std::string_view function) {
  const auto has = [&](std::string_view part) { return mentions(function, part); };
  if (has("Memcpy") || has("MemPrefetch"))
    return has("Async") ? CallKind::async_copy : CallKind::blocking_copy;
  if (has("Synchronize") || waits_for_whole_device(function) || function == "clFinish" ||
      function == "clWaitForEvents")
    return CallKind::wait;
  // INVALID is what PyTorch calls a function newer than itself, such as cudaLaunchKernelExC.
  if (has("Launch") || has("NDRangeKernel") || function == "clEnqueueTask" || function == "INVALID")
    return CallKind::launch;
  if (has("Memset") || function.starts_with("clEnqueue")) return CallKind::async_copy;
  return {};
}

Id TimelineBuilder::add_call(const Call& call, Correlation correlation) {
  const auto index = static_cast<Id>(timeline.calls.size());
  timeline.calls.push_back(call);
  if (correlation.number != Correlation::none) numbered_calls_.push_back({correlation, index});
  return index;
}

void TimelineBuilder::add_event(DeviceEvent event) {
  event.calls_before = static_cast<std::uint32_t>(timeline.calls.size());
  events_.push_back(event);
}

void TimelineBuilder::add_scope(Interval time, Id thread, std::string_view name, ScopeKind kind) {
  for (const std::string_view counter : {", seq = ", ", op_id = ", ", sizes = "})
    name = name.substr(0, name.find(counter));
  if (name.starts_with("aten::")) kind = ScopeKind::operation;
  if (names_a_step(name)) kind = ScopeKind::step;
  timeline.scopes.push_back({time, thread, timeline.names.add(name), kind});
}

void TimelineBuilder::skip_event(bool may_be_readback) {
  ++skipped_events_;
  if (may_be_readback) timeline.unread = "a copy's event is damaged";
}

// Ranks in one file repeat their numbers, and each rank's events stand together. So of the calls that began
// in time, it is the nearest in the file.
Id TimelineBuilder::find_call(Correlation correlation, Id near, Time latest_start) const {
  const auto after = std::ranges::lower_bound(numbered_calls_, NumberedCall{correlation, near});
  const auto call_at = [&](auto place) { return place->correlation == correlation ? place->call : no_id; };
  const auto earlier = after == numbered_calls_.begin() ? no_id : call_at(after - 1);
  const auto later = after == numbered_calls_.end() ? no_id : call_at(after);
  if (earlier == no_id || later == no_id) return std::min(earlier, later);
  const auto in_time = [&](Id call) { return timeline.calls[call].time.start <= latest_start; };
  if (in_time(earlier) != in_time(later)) return in_time(earlier) ? earlier : later;
  return near - earlier <= later - near + 1 ? earlier : later;
}

// Kineto writes 0 for a time that it lost, in a trace that starts days or years later.
void TimelineBuilder::drop_clamped_times() {
  Interval rest{max_time, 0};
  const auto extend = [&](Interval time) {
    if (time.start > 0) rest = {std::min(rest.start, time.start), std::max(rest.end, time.end)};
  };
  for (const auto& call : timeline.calls) extend(call.time);
  for (const auto& scope : timeline.scopes) extend(scope.time);
  for (const auto& event : events_) extend(event.details.time);
  constexpr Time hour = 3'600'000'000'000;
  if (rest.length() < 0 || rest.start < std::max(hour, rest.length())) return;

  skipped_events_ += std::erase_if(timeline.scopes, [](const Scope& scope) { return scope.time.start == 0; });
  std::erase_if(events_, [&](const DeviceEvent& event) {
    if (event.details.time.start == 0) skip_event(event.activity == Activity::readback);
    return event.details.time.start == 0;
  });
  // Others refer to a call by its place, so it stays, as an instant that nothing is linked to.
  std::erase_if(numbered_calls_,
                [&](const auto& entry) { return timeline.calls[entry.call].time.start == 0; });
  for (auto& call : timeline.calls) {
    if (call.time.start > 0) continue;
    call.time = {rest.start, rest.start};
    ++skipped_events_;
  }
}

// The first format of our recordings links only readbacks to their calls. The rest are in their calls' order.
void TimelineBuilder::match_opencl_by_order() {
  std::vector<bool> linked(timeline.calls.size());
  for (const auto& event : events_) {
    if (event.details.call != no_id) linked[event.details.call] = true;
  }
  std::map<std::pair<Id, Id>, std::deque<Id>> unlinked;  // by process, and by function unless it is a launch
  for (Id index = 0; index < timeline.calls.size(); ++index) {
    const auto& call = timeline.calls[index];
    if (!linked[index] && timeline.names[call.name].starts_with("clEnqueue"))
      unlinked[{process_of(index), call.kind == CallKind::launch ? 0 : call.name}].push_back(index);
  }
  for (auto& event : events_) {
    const auto calls = unlinked.find({timeline.devices[event.details.device].process,
                                      event.activity == Activity::kernel ? 0 : event.name});
    if (event.details.call != no_id || calls == unlinked.end() || calls->second.empty()) continue;
    event.details.call = calls->second.front();
    calls->second.pop_front();
  }
}

// Kineto gives a device's number where its process should be. Work without a call goes with the work before
// it.
void TimelineBuilder::give_devices_their_process() {
  std::vector<Id> processes(timeline.devices.size(), no_id);
  for (const auto& event : events_) {
    auto& first = processes[event.details.device];
    if (first == no_id && event.details.call != no_id) first = process_of(event.details.call);
  }
  const auto as_given = std::exchange(timeline.devices, {});
  const auto in_its_process = [&](Id device) {
    const auto process = processes[device] == no_id ? as_given[device].process : processes[device];
    return timeline.devices.add({process, as_given[device].name});
  };
  for (auto& event : events_) {
    auto& details = event.details;
    if (details.call != no_id) processes[details.device] = process_of(details.call);
    details.device = in_its_process(details.device);
  }
  for (auto& wait : stream_waits_) wait.device = in_its_process(wait.device);
}

// ROCm labels most readbacks DtoD or runs them as kernels, and may leave their size out. The call knows
// better.
void TimelineBuilder::apply_hip_copies() {
  if (hip_copies_.empty()) return;
  std::set<Id> seen;
  std::set<std::pair<Id, Id>> used;               // threads and their devices
  std::map<std::pair<Id, Time>, Id> launched_on;  // by thread and time
  for (auto& event : events_) {
    auto& details = event.details;
    if (details.call == no_id) continue;
    const auto& call = timeline.calls[details.call];
    const auto copy = hip_copies_.find(details.call);
    if (copy == hip_copies_.end()) {
      used.emplace(call.thread, details.device);
      launched_on[{call.thread, call.time.start}] = details.device;
      continue;
    }
    const bool labelled = event.activity == Activity::readback || event.activity == Activity::upload;
    if (!labelled && (copy->second.activity != Activity::unknown_copy || event.activity == Activity::kernel))
      event.activity = copy->second.activity;
    if (seen.insert(details.call).second && details.bytes == 0) details.bytes = copy->second.bytes;
  }
  // A copy to the host may carry the CPU's number. The thread's launches show the real device.
  for (auto& event : events_) {
    auto& details = event.details;
    if (event.activity != Activity::readback || !hip_copies_.contains(details.call)) continue;
    const auto& call = timeline.calls[details.call];
    if (used.contains({call.thread, details.device})) continue;
    auto launch = launched_on.upper_bound({call.thread, call.time.start});
    if (launch != launched_on.begin() && std::prev(launch)->first.first == call.thread) --launch;
    if (launch != launched_on.end() && launch->first.first == call.thread) details.device = launch->second;
  }
  const auto unseen = std::ranges::count_if(hip_copies_, [&](const auto& entry) {
    return entry.second.activity == Activity::readback && !seen.contains(entry.first);
  });
  if (unseen == 0) return;
  timeline.notes.push_back(
      "Left out, since the trace has their call but no copy: " + counted(unseen, "readback") + ".");
  timeline.unread = "it has calls that read back, but not their copies";
}

// Unified memory migrates while the thread that touched it stands still. No trace names that thread, so it is
// taken to be the one that last called the runtime.
void TimelineBuilder::add_page_faults() {
  const auto is_fault = [](const DeviceEvent& event) {
    return event.details.memory == Memory::unified && event.details.call == no_id;
  };
  if (std::ranges::none_of(events_, is_fault)) return;
  std::map<std::pair<Id, Time>, Id> threads;  // by process and time
  for (Id call = 0; call < timeline.calls.size(); ++call)
    threads[{process_of(call), timeline.calls[call].time.start}] = timeline.calls[call].thread;
  for (auto& event : events_) {
    if (!is_fault(event)) continue;
    const auto process = timeline.devices[event.details.device].process;
    const auto next = threads.upper_bound({process, event.details.time.start});
    if (next == threads.begin() || std::prev(next)->first.first != process) continue;
    event.details.call = add_call({.time = event.details.time,
                                   .thread = std::prev(next)->second,
                                   .name = timeline.names.add("unified memory"),
                                   .kind = CallKind::blocking_copy},
                                  {});
  }
}

// Correlation numbers grow with each call of a process, so they give the order in which streams got their
// work.
void TimelineBuilder::resolve_stream_waits() {
  if (stream_waits_.empty()) return;
  using Launches = std::map<std::int64_t, Id>;
  std::map<std::pair<Id, Id>, Launches> streams;  // by process and name
  const auto stream_of = [&](Id device, Id stream) -> Launches& {
    return streams[{timeline.devices[device].process, stream}];
  };
  for (const auto& event : events_) {
    if (event.details.call != no_id)
      stream_of(event.details.device, event.details.stream)[event.correlation.number] = event.details.call;
  }
  for (const auto& wait : stream_waits_) {
    auto call = no_id;
    if (wait.waiting_stream == no_id) {
      call = find_call(wait.call, 0, max_time);
      if (call == no_id || timeline.calls[call].kind != CallKind::wait) continue;
      timeline.calls[call].dependencies_known = true;
    } else {
      const auto& waiting = stream_of(wait.device, wait.waiting_stream);
      const auto next = waiting.upper_bound(wait.call.number);
      if (next == waiting.end()) continue;
      call = next->second;
    }
    const auto& source = stream_of(wait.device, wait.source);
    if (const auto after = source.lower_bound(wait.before); after != source.begin())
      timeline.dependencies.push_back({call, std::prev(after)->second});
  }
}

void TimelineBuilder::store(const DeviceEvent& event) {
  const auto& details = event.details;
  timeline.extend(details.time);
  if (event.activity == Activity::readback) return timeline.readbacks.push_back(details);
  if (event.activity == Activity::unknown_copy) ++unknown_copies_;
  const bool is_upload = event.activity == Activity::upload;
  (event.activity == Activity::kernel ? timeline.kernels : timeline.transfers)
      .push_back({details.time, details.device, details.stream, event.name, details.call, is_upload,
                  is_upload ? details.bytes : 0});
}

Timeline TimelineBuilder::finish() {
  drop_clamped_times();
  std::ranges::sort(numbered_calls_);
  for (auto& event : events_)
    event.details.call =
        find_call(event.correlation, event.calls_before, event.details.time.start + clock_skew);
  for (const auto& [call, correlation] : dependencies_) {
    if (const auto on = find_call(correlation, call, max_time); on != no_id)
      timeline.dependencies.push_back({call, on});
  }
  match_opencl_by_order();
  give_devices_their_process();
  apply_hip_copies();
  resolve_stream_waits();
  add_page_faults();

  for (; !events_.empty(); events_.pop_front()) store(events_.front());
  for (const auto& call : timeline.calls) timeline.extend(call.time);
  for (const auto& scope : timeline.scopes) timeline.extend(scope.time);
  if (skipped_events_ > 0)
    timeline.notes.push_back("Left out as damaged: " + counted(skipped_events_, "event") + ".");
  if (unknown_copies_ > 0) {
    timeline.notes.push_back("Not counted, since the trace does not give their direction: " +
                             counted(unknown_copies_, "transfer") + ".");
    timeline.unread = "it does not give the direction of its copies";
  }
  return std::move(timeline);
}

}  // namespace readbench::inspect
