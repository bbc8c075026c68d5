#pragma once

#include <algorithm>
#include <random>

#include "support/reference.hpp"
#include "tensor/workload.hpp"

namespace readbench {

// Any workload that can exist, but for the block formats.
inline Workload random_workload(std::mt19937_64& random) {
  if (random() % 12 == 0) return scattered_blocks(1 + random() % 40, 1 + random() % 9000);
  Workload workload{
      .shape = {1 + random() % 2, 1 + random() % 2, random_side(random, 128), random_side(random, 256)},
      .dtype = static_cast<Dtype>(random() % 9),
      .order = static_cast<Order>(random() % 2),
      .alignment = std::size_t{32} << random() % 2,
      .sharding = static_cast<Sharding>(random() % 4),
      .grid = {1 + random() % 5, 1 + random() % 5}};
  if (workload.sharding == Sharding::width && workload.order == Order::tile) {
    workload.grid = grid_of(std::min(workload.grid.cores(), (workload.shape.back() + 31) / 32));
  }
  return workload;
}

}  // namespace readbench
