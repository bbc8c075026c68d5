#pragma once

#include <cstddef>
#include <random>

#include "scenario/workload.hpp"
#include "support/reference.hpp"

namespace readbench {

// Any tensor of that type that can exist.
inline Workload random_tensor(std::mt19937_64& random, Dtype dtype) {
  Workload workload{
      .shape = {1 + random() % 2, 1 + random() % 2, random_side(random, 96), random_side(random, 160)},
      .dtype = dtype,
      .order = is_block_float(dtype) ? Order::tile : static_cast<Order>(random() % 3),
      .alignment = std::size_t{16} << random() % 3,
      .sharding = static_cast<Sharding>(random() % 4),
      .grid = {1 + random() % 5, 1 + random() % 5}};
  if (workload.order == Order::dense) {
    const Geometry touching = dense_tensor(workload.shape, dtype).geometry();
    const std::size_t pitch = random() % 4 == 0 ? 0 : touching.page_bytes + 1 + random() % 200;
    const std::size_t reads = random() % 3 == 0 ? touching.height : 1 + random() % touching.height;
    return dense_tensor(workload.shape, dtype, pitch, reads);
  }
  if (random() % 2 == 0) workload.card = static_cast<Card>(random() % 3);
  workload.memory = static_cast<CardMemory>(random() % 2);
  if (workload.order == Order::tile && random() % 2 == 0)
    workload.tile = {std::size_t{1} << random() % 6, std::size_t{16} << random() % 2};
  if (workload.sharding == Sharding::block) workload.orientation = static_cast<Orientation>(random() % 2);
  if (workload.sharded() && random() % 2 == 0) {
    const Layout least = workload.geometry().layout;
    const Sides unit = least.tiled ? workload.tile : Sides{1, 1};
    workload.shard_shape = {least.shard_rows + random() % 3 * unit.rows,
                            least.shard_columns + random() % 3 * unit.columns};
  }
  return workload;
}

// Any workload that can exist, but for block floats and the types of 8 bytes.
inline Workload random_workload(std::mt19937_64& random) {
  if (random() % 12 == 0) return scattered_blocks(1 + random() % 40, 1 + random() % 9000);
  return random_tensor(random, static_cast<Dtype>(random() % 9));
}

}  // namespace readbench
