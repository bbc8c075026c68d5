#include "inspect/host_lanes.hpp"

#include <map>
#include <numeric>
#include <utility>

namespace readbench::inspect {

std::vector<Id> lanes_of_threads(const Timeline& timeline, std::span<const Id> calls) {
  std::vector<Id> group(timeline.threads.size());
  std::iota(group.begin(), group.end(), 0);
  const auto group_of = [&](Id thread) {
    while (group[thread] != thread) thread = group[thread] = group[group[thread]];
    return thread;
  };
  std::map<std::pair<Id, Id>, Id> first_threads;  // by device and stream
  for (const auto& kernel : timeline.kernels) {
    if (kernel.call == no_id) continue;
    const auto thread = timeline.calls[kernel.call].thread;
    const auto first =
        group_of(first_threads.try_emplace({kernel.device, kernel.stream}, thread).first->second);
    group[group_of(thread)] = first;
  }

  std::vector<const Call*> latest(group.size());
  std::vector<bool> concurrent(group.size());
  for (const auto index : calls) {
    const auto& call = timeline.calls[index];
    const auto own = group_of(call.thread);
    auto& last = latest[own];
    if (last != nullptr && last->thread != call.thread && call.time.start + time_rounding < last->time.end)
      concurrent[own] = true;
    if (last == nullptr || call.time.end > last->time.end) last = &call;
  }
  std::vector<Id> lanes(group.size());
  for (Id thread = 0; thread < lanes.size(); ++thread)
    lanes[thread] = concurrent[group_of(thread)] ? thread : group_of(thread);
  return lanes;
}

}  // namespace readbench::inspect
