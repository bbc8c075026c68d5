// What flags, a pasted text or a file say of a tensor, and the workload that this comes to.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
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
  std::optional<Card> card;
  std::optional<CardMemory> memory;
  std::optional<Sides> shard_shape;
  std::optional<Orientation> orientation;
  std::optional<Sides> tile;
  std::optional<std::size_t> pitch;
  std::optional<std::size_t> reads;
  std::optional<Mesh> mesh;  // its sides
  std::optional<MeshDims> mesh_dims;
};

// `workload`, changed as `spec` says. What then no longer applies, such as the shard of a tensor that has
// become interleaved, is dropped. The result is not checked: its geometry() does that.
Workload changed_by(Workload workload, const WorkloadSpec& spec);

// A tensor as a text or a row of a profile gives it.
struct SourceTensor {
  WorkloadSpec says;
  std::string shape_assumed;  // a phrase, if the shape may not be the tensor's own
  std::string why_no_shard;   // a clause, if it is known
};

struct ResolvedTensor {
  Workload workload;
  std::vector<std::string> assumed;  // each as a phrase
};

// The source's tensor, changed by the user's flags. What neither says is assumed, and listed. Throws
// UsageError where it cannot be: for the shape, and for the shard of a sharded tensor. `source_name` is
// the subject of those messages, such as "the text".
ResolvedTensor resolve_tensor(const SourceTensor& source, const WorkloadSpec& flags,
                              std::string_view source_name);

// A warning, where the padding of pages multiplies the bytes so much that the shape is likely not what was
// meant.
std::optional<std::string> page_padding_warning(const Workload& workload);

}  // namespace readbench
