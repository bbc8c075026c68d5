// What is read of a tensor that is sharded in N dimensions.
#pragma once

#include <cstddef>

#include "scenario/workload.hpp"

namespace readbench {

// Throws UsageError for a shard that is missing, or would split a tile.
void check_nd_shard(const Workload& workload);

struct NdRead {
  std::size_t cores = 0;  // that hold data, with one command each
  std::size_t pages = 0;  // in all, and at most max_bytes + 1
};

// Every core has room for as many whole shards as the fullest, and tt-metal reads all of that room.
NdRead nd_read(const Workload& workload, const Geometry& geometry);

}  // namespace readbench
