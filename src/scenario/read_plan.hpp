// The extents that read a workload.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "scenario/extent.hpp"
#include "scenario/workload.hpp"

namespace readbench {

// One for each core that holds data, each block, or each read of a dense tensor. Together they deliver the
// workload's moved bytes, but for its unused pages.
std::vector<Extent> shard_extents(const Workload& workload);

// `bytes` in `count` neighbouring pieces of nearly the same size. None is empty, so there may be fewer.
std::vector<Extent> even_extents(std::size_t bytes, std::size_t count);

// 2D extents that deliver the plain row-major tensor, with those of equal pitch joined into one. Empty if
// that takes more than max_cores of them.
std::optional<std::vector<Extent>> pitched_extents(const Geometry& geometry);

}  // namespace readbench
