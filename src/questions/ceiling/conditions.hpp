// What each condition costs a copy: pages, caches, the destination, the ring's ways, threads and NUMA nodes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "questions/arm_runner.hpp"

namespace readbench {

struct Condition {
  std::string name;
  std::string meaning;
  Case measured;

  // `library` stands for a tuned kernel: its rule is fixed, so the cases keep their names from run to run.
  std::vector<std::string> kernels{"memcpy", "library"};

  [[nodiscard]] std::string arm(const std::string& kernel) const { return name + "-" + kernel; }
};

inline constexpr std::string_view read_after_condition = "read-after";

// The first is the case of `reference_arm` at that size, and the second its control. Those that this host
// cannot provide are recorded as skipped. With no `threads`, the counts go up to the node's CPUs.
std::vector<Condition> conditions_for(const Arm& reference_arm, std::size_t bytes, std::size_t pieces,
                                      const std::vector<std::size_t>& threads, ArmRunner& runner);

// For each node that has CPUs, a copy from every node into that one, and from that one into every other.
// Empty for a machine with one node.
std::vector<std::vector<Case>> numa_matrix(const Case& reference, const Topology& topology);

}  // namespace readbench
