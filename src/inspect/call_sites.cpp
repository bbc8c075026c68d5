#include "inspect/call_sites.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace readbench::inspect {
namespace {

// The start of a scope or of a readback's call.
struct Opening {
  Id thread = 0;
  Interval time;
  bool is_call = false;
  Id index = 0;

  // An outer one comes before those inside it.
  bool operator<(const Opening& other) const {
    return std::tie(thread, time.start, other.time.end, is_call, index) <
           std::tie(other.thread, other.time.start, time.end, other.is_call, other.index);
  }
};

Surroundings entering(Surroundings outer, const Scope& scope) {
  if (scope.kind == ScopeKind::step) return outer;
  if (scope.kind != ScopeKind::operation) outer.operation = 0;
  if (scope.kind == ScopeKind::operation && outer.operation == 0) outer.operation = scope.name;
  if (scope.kind == ScopeKind::function) outer.function = scope.name;
  if (scope.kind == ScopeKind::annotation) outer.annotation = scope.name;
  return outer;
}

}  // namespace

std::vector<Surroundings> surroundings_of_readbacks(const Timeline& timeline) {
  std::vector<Opening> openings;
  openings.reserve(timeline.scopes.size() + timeline.readbacks.size());
  for (Id i = 0; i < timeline.scopes.size(); ++i)
    openings.push_back({timeline.scopes[i].thread, timeline.scopes[i].time, false, i});
  for (Id i = 0; i < timeline.readbacks.size(); ++i) {
    const auto call = timeline.readbacks[i].call;
    if (call == no_id) continue;
    // By its middle, since whole microseconds can push either end of a call out of its scope.
    const auto middle = timeline.calls[call].time.start + timeline.calls[call].time.length() / 2;
    openings.push_back({timeline.calls[call].thread, {middle, middle}, true, i});
  }
  std::sort(openings.begin(), openings.end());

  std::vector<Surroundings> found(timeline.readbacks.size());
  std::vector<std::pair<const Scope*, Surroundings>> open;
  for (const auto& opening : openings) {
    while (!open.empty() &&
           (open.back().first->thread != opening.thread || open.back().first->time.end <= opening.time.start))
      open.pop_back();
    auto around = open.empty() ? Surroundings{} : open.back().second;
    if (opening.is_call) {
      const auto caller = timeline.calls[timeline.readbacks[opening.index].call].caller;
      if (caller != 0) around.function = caller;
      found[opening.index] = around;
    } else {
      const auto& scope = timeline.scopes[opening.index];
      open.emplace_back(&scope, entering(around, scope));
    }
  }
  return found;
}

std::string location_in_frame(std::string_view frame) {
  const auto close = frame.find("): ");
  const auto open = frame.rfind('(', close);
  if (close == std::string_view::npos || open == std::string_view::npos || open + 1 == close ||
      frame.find_first_not_of("0123456789", open + 1) != close)
    return "";
  return std::string(frame.substr(0, open)) + ':' + std::string(frame.substr(open + 1, close - open - 1));
}

std::vector<Id> host_work_in(const Timeline& timeline, std::vector<HostGap> gaps, std::size_t sites) {
  // A thread's gaps on two devices may overlap, and then the earlier ends where the later starts.
  const auto start_of = [](const HostGap& gap) { return std::pair(gap.thread, gap.time.start); };
  std::ranges::sort(gaps, {}, start_of);
  std::vector<double> whole(sites);
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    if (i + 1 < gaps.size() && gaps[i + 1].thread == gaps[i].thread)
      gaps[i].time.end = std::min(gaps[i].time.end, gaps[i + 1].time.start);
    whole[gaps[i].site] += in_seconds(gaps[i].time.length());
  }

  struct Filling {
    double inside = 0;
    double weighted_length = 0;  // of its scopes, each by its time inside; the innermost has the least
  };
  std::map<std::pair<Id, Id>, Filling> fillings;  // by site and name
  const auto end_of = [](const HostGap& gap) { return std::pair(gap.thread, gap.time.end); };
  for (const auto& scope : timeline.scopes) {
    if (scope.kind == ScopeKind::step) continue;
    for (auto gap = std::ranges::upper_bound(gaps, std::pair(scope.thread, scope.time.start), {}, end_of);
         gap != gaps.end() && start_of(*gap) < std::pair(scope.thread, scope.time.end); ++gap) {
      // A range that was open before the read says where the host is, and not what it does.
      if (scope.kind == ScopeKind::annotation && scope.time.start + clock_skew < gap->time.start) continue;
      const auto inside =
          in_seconds(std::min(scope.time.end, gap->time.end) - std::max(scope.time.start, gap->time.start));
      auto& filling = fillings[{gap->site, scope.name}];
      filling.inside += inside;
      filling.weighted_length += inside * in_seconds(scope.time.length());
    }
  }

  std::vector<Id> names(sites);
  std::vector<double> shortest(sites);
  for (const auto& [key, filling] : fillings) {
    const auto [site, name] = key;
    if (2 * filling.inside <= whole[site]) continue;
    const double length = filling.weighted_length / filling.inside;
    if (names[site] != 0 && length >= shortest[site]) continue;
    names[site] = name;
    shortest[site] = length;
  }
  return names;
}

}  // namespace readbench::inspect
