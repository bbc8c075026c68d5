#include "kernels/control_groups.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace readbench {
namespace {

bool lists(const std::string& comma_separated, const std::string& item) {
  return (',' + comma_separated + ',').find(',' + item + ',') != std::string::npos;
}

// A container may have only its own part of the tree mounted, from `root` down.
std::vector<std::string> groups_up_from(const std::string& path, std::string root, const std::string& mount) {
  if (root == "/") root.clear();
  std::vector<std::string> groups;
  if (path.starts_with(root + '/') && !path.starts_with("/..")) {
    for (std::string part = path.substr(root.size()); part.size() > 1; part.resize(part.rfind('/')))
      groups.push_back(mount + part);
  }
  groups.push_back(mount);
  return groups;
}

}  // namespace

std::vector<std::string> control_groups(const std::string& controller, const std::string& proc) {
  // A v1 line names the controller. Otherwise the v2 line, which names none, holds.
  std::string path;
  bool v1 = false;
  std::ifstream memberships(proc + "/cgroup");
  for (std::string id, names, group; !v1 && std::getline(memberships, id, ':') &&
                                     std::getline(memberships, names, ':') &&
                                     std::getline(memberships, group);) {
    v1 = lists(names, controller);
    if (v1 || names.empty()) path = group;
  }
  if (path.empty()) return {};

  std::ifstream mounts(proc + "/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    if (line.find(v1 ? " - cgroup " : " - cgroup2 ") == std::string::npos) continue;
    if (v1 && !lists(line.substr(line.rfind(' ') + 1), controller)) continue;
    std::string skipped, root, mount;
    std::istringstream(line) >> skipped >> skipped >> skipped >> root >> mount;
    return groups_up_from(path, root, mount);
  }
  return {};
}

std::optional<double> cgroup_cpu_quota(const std::string& proc) {
  std::optional<double> least;
  for (const std::string& group : control_groups("cpu", proc)) {
    // v2 spells "no limit" as max, and v1 as -1.
    long long quota = 0;
    long long period = 100000;
    std::ifstream(group + "/cpu.max") >> quota >> period;
    std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(group + "/cpu.cfs_period_us") >> period;
    if (quota <= 0 || period <= 0) continue;
    const double cpus = static_cast<double>(quota) / static_cast<double>(period);
    least = std::min(least.value_or(cpus), cpus);
  }
  return least;
}

}  // namespace readbench
