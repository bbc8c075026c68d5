#include "host/cgroup.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "kernels/control_groups.hpp"

namespace readbench {
namespace {

// The first of the files that holds a number. v2 spells "no limit" as max, and v1 as -1 or nearly 2^63.
std::optional<std::size_t> first_number(const std::filesystem::path& group,
                                        std::initializer_list<std::string> names) {
  for (const auto& name : names) {
    if (const auto number = read_system_number(group / name); number && *number <= max_bytes) return number;
  }
  return {};
}

void keep_least(std::optional<std::size_t>& least, std::size_t value) {
  least = std::min(least.value_or(value), value);
}

}  // namespace

std::vector<std::filesystem::path> Cgroups::groups(std::string_view controller) const {
  const auto folders = control_groups(std::string(controller), proc_);
  return {folders.begin(), folders.end()};
}

std::optional<std::size_t> Cgroups::free_memory_bytes() const {
  std::optional<std::size_t> least;
  for (const auto& group : groups("memory")) {
    auto limit = first_number(group, {"memory.max", "memory.limit_in_bytes"});
    // Past memory.high nothing is killed, but every page fault is held up, which would pass for a result.
    if (const auto high = first_number(group, {"memory.high"})) keep_least(limit, *high);
    if (!limit) continue;
    const auto stat = read_system_file(group / "memory.stat").value_or("");
    const auto cached = [&](const std::string& key) {
      return keyed_number(stat, "total_" + key).value_or(keyed_number(stat, key).value_or(0));
    };
    const auto used = first_number(group, {"memory.current", "memory.usage_in_bytes"}).value_or(0);
    const auto kept = used - std::min(used, cached("inactive_file ") + cached("active_file "));
    keep_least(least, *limit - std::min(*limit, kept));
  }
  return least;
}

std::optional<std::size_t> Cgroups::free_hugetlb_bytes(std::size_t page_bytes) const {
  const std::string stem = page_bytes >= gib ? "hugetlb." + std::to_string(page_bytes / gib) + "GB."
                                             : "hugetlb." + std::to_string(page_bytes / mib) + "MB.";
  std::optional<std::size_t> least;
  for (const auto& group : groups("hugetlb")) {
    const auto limit = first_number(group, {stem + "max", stem + "limit_in_bytes"});
    const auto used = first_number(group, {stem + "current", stem + "usage_in_bytes"}).value_or(0);
    if (limit) keep_least(least, *limit - std::min(*limit, used));
  }
  return least;
}

std::optional<double> Cgroups::cpu_quota() const { return cgroup_cpu_quota(proc_); }

std::size_t Cgroups::throttled_periods() const {
  std::size_t periods = 0;
  for (const auto& group : groups("cpu")) {
    periods += keyed_number(read_system_file(group / "cpu.stat").value_or(""), "nr_throttled ").value_or(0);
  }
  return periods;
}

}  // namespace readbench
