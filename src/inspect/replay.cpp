#include "inspect/replay.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/statistics.hpp"

namespace readbench::inspect {
namespace {

Time time_of(const Milestone& milestone) {
  return milestone.empty() ? 0 : std::ranges::max(milestone, {}, &Moment::time).time;
}

}  // namespace

Replay::Replay(const ProgramGraph& graph, std::span<const ReadChange> changes)
    : graph_(graph), advances_(graph.nodes.size()) {
  for (std::size_t index = 1; index < graph.nodes.size(); ++index) {
    const auto& node = graph.nodes[index];
    const auto change = node.readback == no_id ? ReadChange{} : changes[node.readback];
    if (change.unwaited && node.is_return && graph.reads[node.readback].kernel_follows) {
      advances_[index] = advances_[graph.edges[node.first_edge].from] + node.blocked;
      continue;
    }
    const double saved = 1 - change.time_kept;
    const auto end = index + 1 < graph.nodes.size() ? graph.nodes[index + 1].first_edge : graph.edges.size();
    double advance = std::numeric_limits<double>::max();
    for (std::size_t place = node.first_edge; place < end; ++place) {
      const auto& edge = graph.edges[place];
      advance = std::min(advance, advances_[edge.from] + edge.slack + edge.latency * saved);
    }
    advances_[index] = advance + node.length * saved;
  }
}

double Replay::advance_of(const Milestone& milestone) const {
  const auto time = time_of(milestone);
  double advance = milestone.empty() ? 0 : std::numeric_limits<double>::max();
  for (const auto& moment : milestone)
    advance = std::min(advance, advances_[moment.node] + static_cast<double>(time - moment.time));
  return advance / 1e9;
}

double Replay::gain_on(Id device) const {
  const auto& [start, end] = graph_.devices[device];
  return std::min(advance_of(end), in_seconds(std::max<Time>(0, time_of(end) - start)));
}

double Replay::gain() const {
  std::vector<std::pair<Time, Id>> starts;
  starts.reserve(graph_.devices.size());
  for (Id device = 0; device < graph_.devices.size(); ++device)
    starts.emplace_back(graph_.devices[device].start, device);
  std::ranges::sort(starts);
  double earlier = 0;
  double current = 0;
  Time busy_until = 0;
  for (const auto& [start, device] : starts) {
    if (start > busy_until) earlier += std::exchange(current, 0);
    current = std::max(current, gain_on(device));
    busy_until = std::max(busy_until, time_of(graph_.devices[device].end));
  }
  return earlier + current;
}

std::optional<StepForecast> Replay::step_of(Id process) const {
  std::vector<double> times;
  std::vector<double> gains;
  for (const auto& step : graph_.steps) {
    if (step.process != process) continue;
    times.push_back(in_seconds(step.length));
    gains.push_back(std::min(advance_of(step.end) - advance_of(step.start), times.back()));
  }
  if (times.empty()) return {};
  return StepForecast{times.size(), quantile(times, 0.5), quantile(gains, 0.5)};
}

}  // namespace readbench::inspect
