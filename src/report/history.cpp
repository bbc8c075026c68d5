#include "report/history.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <unordered_map>

namespace readbench {
namespace {

// diagnose and padding have two arms in common, which must not make one a later run of the other.
std::string series_key(const Run& run, std::string_view name, std::string_view measurement) {
  const bool is_arm = name.find("/arm:") != std::string_view::npos;
  return (is_arm ? run.config.command : "") + '\0' + std::string(name) + '\0' + lower(measurement);
}

std::vector<std::string> series_keys(const Run& run) {
  std::vector<std::string> keys;
  for_each_case(run, [&](const CaseFigures& figures) {
    for (const auto& figure : figures.figures) {
      if (judged_direction(run, figure.name)) keys.push_back(series_key(run, figures.name, figure.name));
    }
  });
  return keys;
}

}  // namespace

bool is_fleet(std::span<const Run> runs) {
  std::set<std::string> hosts;
  for (const auto& run : runs) hosts.insert(host_name(run));
  if (hosts.size() < 2 || runs.size() == 2) return false;
  const auto [first, last] =
      std::ranges::minmax_element(runs, {}, [](const Run& run) { return run.info.start; });
  return hosts.size() < runs.size() || last->info.start - first->info.start < std::chrono::days(1);
}

std::vector<std::vector<HistoryStep>> history_of(std::span<const Run> runs) {
  std::vector<std::vector<HistoryStep>> history(runs.size());
  const bool fleet = is_fleet(runs);
  std::unordered_map<std::string, std::unordered_map<std::string, std::size_t>> last_seen_by_host;
  for (std::size_t now = 0; now < runs.size(); ++now) {
    auto& last_seen = last_seen_by_host[fleet ? host_name(runs[now]) : ""];
    const auto keys = series_keys(runs[now]);
    std::set<std::size_t> earlier;
    const auto look_back = [&](const std::string& key) {
      if (const auto seen = last_seen.find(key); seen != last_seen.end()) earlier.insert(seen->second);
    };
    for (const auto& key : keys) look_back(key);
    for (const auto& [name, facts] : runs[now].config.cases)
      look_back(series_key(runs[now], name, "time(s)"));

    for (const auto before : earlier) {
      for (auto& row : compare_runs(runs[before], runs[now]).rows) {
        const auto seen = last_seen.find(series_key(runs[now], row.name, row.measurement));
        if (seen != last_seen.end() && seen->second == before)
          history[now].push_back({before, std::move(row)});
      }
    }
    for (const auto& key : keys) last_seen[key] = now;
  }
  return history;
}

}  // namespace readbench
