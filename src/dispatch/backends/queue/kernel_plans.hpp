// The host's share of the device kernels: their names, their arguments and the size of their grids.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "dispatch/backends/queue/kernel_bodies.hpp"
#include "dispatch/device.hpp"
#include "kernels/geometry.hpp"
#include "scenario/extent.hpp"

namespace readbench {

enum class DeviceKernel { empty, pack, gather };
inline constexpr std::array device_kernel_names{"readbench_empty", "readbench_pack", "readbench_gather"};

inline constexpr std::size_t threads_per_block = 256;

// The kernels loop, so the grid can stay below HIP's limit of 2^32 threads.
constexpr std::size_t grid_blocks(std::size_t wanted) { return std::clamp<std::size_t>(wanted, 1, 1 << 20); }

constexpr std::size_t pack_blocks(const PackPlan& plan) {
  return divide_up(plan.runs << plan.lane_shift, threads_per_block);
}

// For an upload they plan the reverse: to unpack, and to scatter.
PackPlan plan_pack(const Geometry& geometry, Direction direction);
std::vector<Piece> plan_gather(std::span<const Extent> extents, Direction direction);

}  // namespace readbench
