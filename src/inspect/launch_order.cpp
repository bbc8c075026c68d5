#include "inspect/launch_order.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace readbench::inspect {
namespace {

// The lower quartile, since what else the device waited for only ever adds to a delay.
Time usual_delay(std::vector<Time>& delays) {
  if (delays.empty()) return 0;
  const auto quartile = delays.begin() + static_cast<std::ptrdiff_t>(delays.size() / 4);
  std::nth_element(delays.begin(), quartile, delays.end());
  return std::max<Time>(0, *quartile);
}

}  // namespace

LaunchOrder launch_order_of(const Timeline& timeline) {
  LaunchOrder order;
  auto& tasks = order.tasks;
  tasks.reserve(timeline.kernels.size() + timeline.transfers.size() + timeline.readbacks.size());
  std::map<std::pair<Id, Id>, Id> streams;
  const auto add = [&](const auto& work, Id readback, bool is_kernel) {
    const auto stream =
        streams.try_emplace({work.device, work.stream}, static_cast<Id>(streams.size())).first;
    const auto launched = work.call == no_id ? work.time.start : timeline.calls[work.call].time.start;
    tasks.push_back({work.time, launched, work.device, stream->second, work.call, readback, is_kernel});
  };
  for (const auto& kernel : timeline.kernels) add(kernel, no_id, true);
  for (const auto& transfer : timeline.transfers) add(transfer, no_id, false);
  for (Id index = 0; index < timeline.readbacks.size(); ++index) add(timeline.readbacks[index], index, false);
  order.streams = streams.size();

  // Work without a call was launched before whatever followed it on its stream.
  std::sort(tasks.begin(), tasks.end(),
            [](const Task& a, const Task& b) { return a.time.start > b.time.start; });
  std::vector<Time> next_launch(order.streams, max_time);
  for (auto& task : tasks) {
    if (task.call == no_id) task.launched = std::min(task.launched, next_launch[task.stream]);
    next_launch[task.stream] = task.launched;
  }
  std::sort(tasks.begin(), tasks.end(), [](const Task& a, const Task& b) {
    return std::tie(a.launched, a.time.start, a.time.end, a.readback) <
           std::tie(b.launched, b.time.start, b.time.end, b.readback);
  });

  std::vector<Time> after_launch;
  std::vector<Time> after_task;
  std::vector<Time> free_from(order.streams);
  for (const auto& task : tasks) {
    const auto free = std::exchange(free_from[task.stream], task.time.end);
    if (task.call == no_id) continue;
    (free > task.launched ? after_task : after_launch)
        .push_back(task.time.start - std::max(free, task.launched));
  }
  order.after_launch = usual_delay(after_launch);
  order.after_task = usual_delay(after_task);
  return order;
}

}  // namespace readbench::inspect
