// What each condition costs a copy: pages, caches, the destination, the ring's ways, threads and NUMA nodes.
#pragma once

#include <string>
#include <vector>

#include "questions/inquiry.hpp"

namespace readbench {

struct Condition {
  std::string name;
  std::string meaning;
  Case measured;
};

// The first is `reference` itself. Those that this host cannot provide are recorded as skipped.
std::vector<Condition> conditions_for(const Case& reference, const Question& question, Inquiry& inquiry);

// For each node that has CPUs, a copy from every node into that one, and from that one into every other.
// Empty for a machine with one node.
std::vector<std::vector<Case>> numa_matrix(const Case& reference, const Topology& topology);

}  // namespace readbench
