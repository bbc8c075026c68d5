#include "inspect/call_sites.hpp"

#include <algorithm>
#include <tuple>

namespace readbench::programs {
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

}  // namespace readbench::programs
