#include "inspect/formats.hpp"

#include <algorithm>

namespace readbench::programs {

std::optional<CallKind> kind_of_call(std::string_view function) {
  const auto has = [&](std::string_view part) { return function.find(part) != std::string_view::npos; };
  if (has("Memcpy")) return has("Async") ? CallKind::async_copy : CallKind::blocking_copy;
  if (has("Synchronize") || function == "clFinish" || function == "clWaitForEvents") return CallKind::wait;
  if (has("Launch") || has("NDRangeKernel") || function == "clEnqueueTask") return CallKind::launch;
  if (function.starts_with("clEnqueue")) return CallKind::async_copy;
  return {};
}

void add_scope(Timeline& timeline, Interval time, Id thread, std::string_view name, ScopeKind kind) {
  for (const std::string_view counter : {", seq = ", ", op_id = ", ", sizes = "})
    name = name.substr(0, name.find(counter));
  if (name.starts_with("ProfilerStep#")) return;  // the profiler's own, which names no place
  if (name.starts_with("aten::")) kind = ScopeKind::operation;
  timeline.scopes.push_back({time, thread, timeline.names.add(name), kind});
}

void Correlations::sort() { std::sort(entries_.begin(), entries_.end()); }

Id Correlations::find(Key key, Time start) const {
  const auto after = std::upper_bound(entries_.begin(), entries_.end(), Entry{key, start, no_id});
  if (after != entries_.begin() && after[-1].key == key) return after[-1].call;
  // The device's clock may run a little behind the host's.
  return after != entries_.end() && after->key == key ? after->call : no_id;
}

}  // namespace readbench::programs
