// Finds this process's control groups, under cgroup v1 or v2. `proc` holds the files cgroup and mountinfo.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace readbench {

// The folder of the process's group for a controller, and then that of each one above it.
std::vector<std::string> control_groups(const std::string& controller,
                                        const std::string& proc = "/proc/self");

// The tightest quota, in CPUs. Empty if there is none.
std::optional<double> cgroup_cpu_quota(const std::string& proc = "/proc/self");

}  // namespace readbench
