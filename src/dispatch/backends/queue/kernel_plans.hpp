// The host's share of the device kernels: their names, their arguments and the size of their grids.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <vector>

#include "dispatch/backends/queue/kernel_bodies.hpp"
#include "dispatch/device.hpp"
#include "kernels/geometry.hpp"
#include "scenario/extent.hpp"

namespace readbench {

enum class DeviceKernel { empty, pack, gather, busy, sum_1, sum_2, sum_4, sum_8, sum_16, sum_32, sum_64 };
inline constexpr std::array device_kernel_names{"readbench_empty",  "readbench_pack",  "readbench_gather",
                                                "readbench_busy",   "readbench_sum_1", "readbench_sum_2",
                                                "readbench_sum_4",  "readbench_sum_8", "readbench_sum_16",
                                                "readbench_sum_32", "readbench_sum_64"};

constexpr DeviceKernel kernel_of(const Launches& launches) {
  if (launches.busy_steps != 0) return DeviceKernel::busy;
  if (launches.arguments == 0) return DeviceKernel::empty;
  return static_cast<DeviceKernel>(static_cast<int>(DeviceKernel::sum_1) +
                                   std::countr_zero(launches.arguments));
}

inline constexpr std::size_t threads_per_block = 256;

// Several times the threads that the largest GPU holds at once.
inline constexpr std::size_t busy_blocks = 4096;

// The kernels loop, so the grid can stay below HIP's limit of 2^32 threads.
constexpr std::size_t grid_blocks(std::size_t wanted) { return std::clamp<std::size_t>(wanted, 1, 1 << 20); }

constexpr std::size_t pack_blocks(const PackPlan& plan) {
  return divide_up(plan.runs << plan.lane_shift, threads_per_block);
}

// For an upload they plan the reverse: to unpack, and to scatter.
PackPlan plan_pack(const Geometry& geometry, Direction direction);
std::vector<Piece> plan_gather(std::span<const Extent> extents, Direction direction);

}  // namespace readbench
