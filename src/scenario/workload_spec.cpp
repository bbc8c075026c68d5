#include "scenario/workload_spec.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace readbench {
namespace {

Workload changed_blocks(const Workload& w, const WorkloadSpec& spec) {
  if (w.scattered)
    return scattered_blocks(spec.blocks.value_or(w.shape[0]), spec.block_bytes.value_or(w.shape[1]));
  if (!spec.blocks || !spec.block_bytes)
    throw UsageError("--blocks and --block-bytes go together",
                     {"for example: --blocks 256 --block-bytes 32KiB"});
  return scattered_blocks(*spec.blocks, *spec.block_bytes);
}

void change_pages(Workload& w, const WorkloadSpec& spec) {
  w.order = spec.order.value_or(w.order);
  w.tile = w.order == Order::tile ? spec.tile.value_or(w.tile) : Sides{};
  if (spec.card) w.card = spec.card;
  w.memory = spec.memory.value_or(w.memory);
  if (spec.card || spec.memory) w.alignment = page_alignment(w.card, w.memory);
  w.alignment = spec.alignment.value_or(w.alignment);
}

void change_shards(Workload& w, const WorkloadSpec& spec) {
  const bool in_two = !spec.shard_shape || spec.shard_shape->size() == 2;
  const Sharding sharding = spec.sharding.value_or(in_two ? w.sharding : Sharding::nd);
  if (sharding != w.sharding) {
    w.shard_shape.reset();
    w.nd_shard.clear();
  }
  w.sharding = sharding;
  if (spec.shard_shape && w.sharding == Sharding::nd) {
    w.nd_shard = *spec.shard_shape;
  } else if (spec.shard_shape && w.sharded()) {
    if (!in_two) {
      throw UsageError(fmt::format("a {} shard is rows by columns, and not {}", sharding_names(w.sharding),
                                   fmt::join(*spec.shard_shape, "x")),
                       {"give two sides, such as 32x64, or --shard nd"});
    }
    w.shard_shape = {spec.shard_shape->front(), spec.shard_shape->back()};
  }
  w.grid = spec.grid.value_or(w.grid);
  w.orientation = w.sharding == Sharding::block ? spec.orientation.value_or(w.orientation) : Orientation::row;
}

}  // namespace

WorkloadSpec overridden(WorkloadSpec says, const WorkloadSpec& flags) {
  if (flags.sharding && says.sharding && flags.sharding != says.sharding) says.shard_shape.reset();
  if (flags.mesh && flags.mesh != says.mesh) says.mesh_dims.reset();
  using Spec = WorkloadSpec;
  const auto take = [&](auto... members) {
    ((says.*members = flags.*members ? flags.*members : says.*members), ...);
  };
  take(&Spec::shape, &Spec::dtype, &Spec::order, &Spec::alignment, &Spec::sharding, &Spec::grid, &Spec::card,
       &Spec::memory, &Spec::shard_shape, &Spec::orientation, &Spec::tile, &Spec::pitch, &Spec::reads,
       &Spec::mesh, &Spec::mesh_dims);
  return says;
}

Workload changed_by(Workload workload, const WorkloadSpec& spec) {
  Workload& w = workload;
  if (spec.names_blocks() || (w.scattered && !spec.shape)) return changed_blocks(w, spec);
  if (w.scattered) w = dense_tensor({}, Dtype::u8);

  const bool same_rank = !spec.shape || spec.shape->size() == w.shape.size();
  w.shape = spec.shape.value_or(w.shape);
  w.dtype = spec.dtype.value_or(w.dtype);
  if (spec.order.value_or(w.order) == Order::dense) {
    w = dense_tensor(w.shape, w.dtype, spec.pitch.value_or(w.pitch), spec.reads.value_or(w.reads));
    if (!w.shape.empty() && w.pitch == w.shape.back() * element_bits(w.dtype) / 8) w.pitch = 0;
    return workload;
  }
  if (w.order == Order::dense) w = {w.shape, w.dtype};
  change_pages(w, spec);
  change_shards(w, spec);
  if (spec.mesh || spec.mesh_dims || !same_rank) {
    const Mesh mesh = spec.mesh.value_or(w.mesh);
    const std::size_t rank = w.shape.size();
    w.mesh = joined_along(mesh, spec.mesh_dims.value_or(usual_mesh_dims(mesh, rank)), rank);
  }
  return workload;
}

}  // namespace readbench
