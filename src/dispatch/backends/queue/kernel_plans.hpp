// The host's share of the device kernels: their names, their arguments and the size of their grids.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "dispatch/backends/queue/kernel_bodies.hpp"
#include "kernels/geometry.hpp"
#include "tensor/extent.hpp"

namespace readbench {

enum class DeviceKernel { empty, pack, gather };
inline constexpr std::array device_kernel_names{"readbench_empty", "readbench_pack", "readbench_gather"};

inline constexpr std::size_t threads_per_block = 256;

// The kernels loop, so the grid can stay below HIP's limit of 2^32 threads.
constexpr std::size_t grid_blocks(std::size_t wanted) { return std::clamp<std::size_t>(wanted, 1, 1 << 20); }

PackPlan plan_pack(const Geometry& geometry);

// Cuts long extents up, so that a few large shards still keep every compute unit busy.
std::vector<Piece> plan_gather(std::span<const Extent> extents);

}  // namespace readbench
