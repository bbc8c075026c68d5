// join with every choice open, for the tests and the benchmarks.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "convert/conversion.hpp"
#include "convert/mesh_placement.hpp"
#include "kernels/strip_kernels.hpp"

namespace readbench {

struct JoinTypes {
  Type host;
  Type device;
};

// All that follows from a layout, a mesh and the types. Without types, elements are only moved.
struct Joining {
  // Throws std::invalid_argument for what cannot exist.
  Joining(Layout layout, const MeshLayout& mesh, std::optional<JoinTypes> types);

  std::size_t devices;
  MeshPlacement placement;
  Geometry geometry;                     // of one shard
  std::optional<Conversion> conversion;  // if the types differ
  std::size_t host_element_bytes;
  std::size_t result_bytes;

  bool large;               // too large to stay in the caches
  std::size_t piece_bytes;  // about how much of the result a thread takes at the least
};

// The threads that join uses when asked for `most`, where 0 chooses.
std::size_t threads_for(const Joining& joining, std::size_t most);

// Checks the shards, and joins them on as many of `threads` as it has pieces for, whatever the CPUs. Returns
// how many that was.
std::size_t join_shards(std::byte* to, std::span<const Shard> shards, const Joining& joining,
                        std::size_t threads);

}  // namespace readbench
