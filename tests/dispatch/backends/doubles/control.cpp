#include "dispatch/backends/doubles/control.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>

namespace readbench::doubles {
namespace {

std::map<std::string, Cost> costs_in(const std::string& list) {
  std::map<std::string, Cost> costs;
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ',');) {
    std::ranges::replace(item, ':', ' ');
    std::istringstream fields(item);
    std::string kind;
    Cost cost;
    fields >> kind >> cost.small_ns;
    if (!(fields >> cost.cliff_bytes >> cost.large_ns)) cost.large_ns = cost.small_ns;
    costs[kind] = cost;
  }
  return costs;
}

Control from_environment() {
  Control settings;
  if (const char* devices = std::getenv("READBENCH_DOUBLE_DEVICES")) settings.devices = std::stoi(devices);
  if (const char* count = std::getenv("READBENCH_DOUBLE_LOSE_AFTER")) settings.lose_after = std::stoul(count);
  if (const char* fail = std::getenv("READBENCH_DOUBLE_FAIL")) {
    const std::string text = fail;
    settings.fail_only = text.substr(0, text.find(':'));
    settings.fail_in = std::stoul(text.substr(text.find(':') + 1));
  }
  if (const char* version = std::getenv("READBENCH_DOUBLE_CUPTI_VERSION")) {
    settings.cupti_version = static_cast<std::uint32_t>(std::stoul(version));
  }
  if (const char* version = std::getenv("READBENCH_DOUBLE_RUNTIME_VERSION"))
    settings.runtime_version = std::stoi(version);
  if (const char* costs = std::getenv("READBENCH_DOUBLE_COST")) settings.costs = costs_in(costs);
  settings.one_engine = std::getenv("READBENCH_DOUBLE_ONE_ENGINE") != nullptr;
  settings.sticky = std::getenv("READBENCH_DOUBLE_STICKY") != nullptr;
  return settings;
}

// It runs after the program's own static objects have gone.
__attribute__((destructor)) void judge_at_exit() {
  auto& state = control();
  // Nothing can be released while every call fails.
  const bool excused = state.sticky && !state.failed.empty();
  if (state.live_objects > 0 && !excused)
    state.broken_rules.push_back(std::to_string(state.live_objects) + " leaked");
  if (state.broken_rules.empty()) return;
  for (const auto& rule : state.broken_rules) std::fprintf(stderr, "runtime double: %s\n", rule.c_str());
  std::fflush(nullptr);
  std::_Exit(broken_rule_exit);
}

}  // namespace

Control& control() {
  static auto* const state = new Control(from_environment());
  return *state;
}

std::uint64_t cost_ns(const std::string& kind, std::size_t bytes) {
  const auto found = control().costs.find(kind);
  if (found == control().costs.end()) return 0;
  return bytes < found->second.cliff_bytes ? found->second.small_ns : found->second.large_ns;
}

bool must_fail(const char* call) {
  auto& state = control();
  ++state.calls[call];
  if (state.sticky && !state.failed.empty()) return true;
  if (state.fail_in == 0 || (!state.fail_only.empty() && state.fail_only != call)) return false;
  if (--state.fail_in > 0) return false;
  state.failed = call;
  return true;
}

}  // namespace readbench::doubles

extern "C" __attribute__((visibility("default"))) readbench::doubles::Control* readbench_double_control() {
  return &readbench::doubles::control();
}
