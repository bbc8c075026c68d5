// Joins the parts that a mesh of devices holds into one plain row-major tensor. Link readbench::convert.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "readbench/convert.hpp"

namespace readbench {

// All that one device sends.
struct Shard {
  const void* data = nullptr;
  std::size_t bytes = 0;
};

struct MeshAxis {
  std::size_t devices = 1;
  // The dimension that these devices' shards are joined along, where -1 is the last. Without one they hold
  // copies, and only the first is read.
  std::optional<int> dimension{};
};

// Both axes may name one dimension. The shards then follow each other along it in row-major order.
// The default is one device, with which join is a decode that can use threads.
struct MeshLayout {
  // The dimensions of one shard. The last two are the Layout's rows and columns, and the others multiply to
  // its batches. If empty, they are {batches, rows, columns}.
  std::vector<std::size_t> shard_shape{};
  MeshAxis rows{};
  MeshAxis columns{};
};

// All functions here throw std::invalid_argument, before they write anything, for a layout, type or mesh that
// cannot exist, and for shards of the wrong number or size. `layout` describes one shard.

// The dimensions of the result.
std::vector<std::size_t> joined_shape(const Layout& layout, const MeshLayout& mesh);

// The shards that are not copies. The result takes that many times the host_bytes of one, or for join_raw its
// packed_bytes.
std::size_t distinct_shards(const MeshLayout& mesh);

// Untilizes each shard, drops its padding, converts it and puts it in its place at `to`, in one pass.
// `shards` has one entry for each device, in the mesh's row-major order. None may overlap the result.
//
// `threads` is the most that it may use, the caller's included. With 0 it chooses by the size. It stays
// within the CPUs that the calling thread may run on, and within the cgroup's quota. It returns how many it
// used. The other threads are started when first needed, and sleep between calls. Any threads may call at
// once, and a process may fork meanwhile.
std::size_t join(void* to, Type host, const std::vector<Shard>& shards, Type device, const Layout& layout,
                 const MeshLayout& mesh, std::size_t threads = 0);

// The same for elements of Layout::element_bytes, which are only moved, as strip moves them.
std::size_t join_raw(void* to, const std::vector<Shard>& shards, const Layout& layout, const MeshLayout& mesh,
                     std::size_t threads = 0);

}  // namespace readbench
