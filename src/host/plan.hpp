// Where the threads and the memory go.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "host/topology.hpp"

namespace readbench {

struct PlacementRequest {
  std::vector<int> cpus;           // --cpus
  std::optional<int> node;         // --node
  std::optional<int> device_node;  // taken where it is usable and the user named no node
};

struct Plan {
  int node = 0;

  // The node's CPUs in the order that threads take them: the fastest kind first, and one per physical core
  // before any sibling. A node without usable CPUs borrows those of the nearest one.
  std::vector<int> reader_cpus;

  // The other usable CPUs, for more threads than the node has.
  std::vector<int> spare_cpus;

  // Whether the first reader is on another node than the memory.
  bool remote = false;

  // One CPU for each thread. Throws Unavailable if there are too few.
  [[nodiscard]] std::vector<int> cpus_for(std::size_t threads) const;
};

// Throws Unavailable for a CPU or node that the process may not use.
Plan make_plan(const Topology& topology, const PlacementRequest& request);

// The CPUs of one of so many ranks that were all given `topology`'s. Whole cores are dealt out where there
// are enough, then single CPUs; with fewer CPUs than ranks, ranks share.
std::vector<int> cpus_of_rank(const Topology& topology, std::size_t index, std::size_t ranks);

}  // namespace readbench
