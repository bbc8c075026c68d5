// What flags, a pasted text or a file say of a workload.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "scenario/workload.hpp"

namespace readbench {

// Empty where nothing was said.
struct WorkloadSpec {
  std::optional<std::vector<std::size_t>> shape;
  std::optional<Dtype> dtype;
  std::optional<Order> order;
  std::optional<std::size_t> alignment;
  std::optional<Sharding> sharding;
  std::optional<Grid> grid;
  std::string_view grid_flag = "--grid";  // that gave it, for messages
  std::optional<Card> card;
  std::optional<CardMemory> memory;
  std::optional<std::vector<std::size_t>> shard_shape;
  std::optional<Orientation> orientation;
  std::optional<Sides> tile;
  std::optional<std::size_t> pitch;
  std::optional<std::size_t> reads;
  std::optional<Mesh> mesh;  // its sides
  std::optional<MeshDims> mesh_dims;
  std::optional<std::size_t> blocks;
  std::optional<std::size_t> block_bytes;

  [[nodiscard]] bool names_blocks() const { return blocks || block_bytes; }
};

// What a source says, under the flags that override it.
WorkloadSpec overridden(WorkloadSpec says, const WorkloadSpec& flags);

// `workload`, changed as `spec` says. What then no longer applies, such as the shard of a tensor that has
// become interleaved, is dropped. The result is not checked: its geometry() does that.
Workload changed_by(Workload workload, const WorkloadSpec& spec);

}  // namespace readbench
