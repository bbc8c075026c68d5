#include "inspect/idle_time.hpp"

#include <algorithm>
#include <tuple>

namespace readbench::inspect {
namespace {

struct KernelRun {
  Time start = 0;
  Time busy_until = 0;  // the latest end so far
  Time launched = 0;
};

// For each device, by their start.
std::vector<std::vector<KernelRun>> kernel_runs_of(const Timeline& timeline) {
  std::vector<std::vector<KernelRun>> devices(timeline.devices.size());
  for (const auto& kernel : timeline.kernels) {
    const auto launched = kernel.call == no_id ? kernel.time.start : timeline.calls[kernel.call].time.start;
    devices[kernel.device].push_back({kernel.time.start, kernel.time.end, launched});
  }
  for (auto& runs : devices) {
    std::ranges::sort(runs, {}, &KernelRun::start);
    for (std::size_t i = 1; i < runs.size(); ++i)
      runs[i].busy_until = std::max(runs[i].busy_until, runs[i - 1].busy_until);
  }
  return devices;
}

}  // namespace

std::vector<IdleTime> idle_after_readbacks(const Timeline& timeline, const ProgramGraph& graph) {
  const auto& readbacks = timeline.readbacks;
  std::vector<Id> order;
  for (Id index = 0; index < readbacks.size(); ++index) {
    if (graph.reads[index].waited_for) order.push_back(index);
  }
  std::sort(order.begin(), order.end(), [&](Id a, Id b) {
    return std::tie(readbacks[a].device, readbacks[a].time.end, a) <
           std::tie(readbacks[b].device, readbacks[b].time.end, b);
  });
  const auto kernels = kernel_runs_of(timeline);

  std::vector<IdleTime> idle(readbacks.size());
  const KernelRun* last_next = nullptr;
  IdleTime* last = nullptr;
  for (const auto index : order) {
    const auto& readback = readbacks[index];
    const auto& runs = kernels[readback.device];
    // A kernel that starts as the copy ends is the next one, and not one that still runs.
    const auto next = std::ranges::upper_bound(runs, std::max(readback.time.start, readback.time.end - 1), {},
                                               &KernelRun::start);
    if (next == runs.end()) continue;
    const auto called = timeline.calls[readback.call].time.start;
    auto from = std::max(readback.time.end, next == runs.begin() ? 0 : std::prev(next)->busy_until);
    if (last_next == &*next) {
      // A later read in the same gap takes over from its call.
      from = last->time.end = std::clamp(called, last->time.start, last->time.end);
      last->unlaunched = std::min(last->unlaunched, last->time.length());
    }
    from = std::min(from, next->start);
    last_next = &*next;
    last = &idle[index];
    *last = {
        {from, next->start}, std::clamp(next->launched, from, next->start) - from, next->launched < called};
  }
  return idle;
}

}  // namespace readbench::inspect
