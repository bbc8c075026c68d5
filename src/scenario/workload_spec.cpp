#include "scenario/workload_spec.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/units.hpp"

namespace readbench {
namespace {

// As ttnn has them.
void assume_card_defaults(ResolvedTensor& resolved, const WorkloadSpec& says, const WorkloadSpec& flags) {
  WorkloadSpec defaults;
  const auto assume = [&](auto member, auto value, const char* phrase) {
    if (says.*member || flags.*member) return;
    defaults.*member = value;
    resolved.assumed.emplace_back(phrase);
  };
  assume(&WorkloadSpec::order, Order::tile, "the layout is tiles (--layout)");
  if (resolved.workload.order == Order::tile)
    assume(&WorkloadSpec::tile, Sides{}, "tiles are 32x32 (--tile)");
  assume(&WorkloadSpec::card, Card::wormhole, "the card is a Wormhole (--card)");
  if (flags.shard_shape || flags.grid) {
    assume(&WorkloadSpec::sharding, Sharding::height, "it is height-sharded (--shard)");
  } else {
    assume(&WorkloadSpec::sharding, Sharding::interleaved, "it is interleaved (--shard)");
  }
  assume(&WorkloadSpec::memory, CardMemory::dram, "it lies in DRAM (--memory)");
  resolved.workload = changed_by(resolved.workload, defaults);
}

}  // namespace

Workload changed_by(Workload workload, const WorkloadSpec& spec) {
  Workload& w = workload;
  w.shape = spec.shape.value_or(w.shape);
  w.dtype = spec.dtype.value_or(w.dtype);
  if (spec.order.value_or(w.order) == Order::dense) {
    w = dense_tensor(w.shape, w.dtype, spec.pitch.value_or(w.pitch), spec.reads.value_or(w.reads));
    if (!w.shape.empty() && w.pitch == w.shape.back() * element_bits(w.dtype) / 8) w.pitch = 0;
    return workload;
  }
  if (w.order == Order::dense) w = {w.shape, w.dtype};
  w.order = spec.order.value_or(w.order);
  w.tile = w.order == Order::tile ? spec.tile.value_or(w.tile) : Sides{};

  if (spec.card) w.card = spec.card;
  w.memory = spec.memory.value_or(w.memory);
  if (spec.card || spec.memory) w.alignment = page_alignment(w.card, w.memory);
  w.alignment = spec.alignment.value_or(w.alignment);

  if (spec.sharding && spec.sharding != w.sharding) w.shard_shape.reset();
  w.sharding = spec.sharding.value_or(w.sharding);
  if (spec.shard_shape && w.sharded()) w.shard_shape = spec.shard_shape;
  w.grid = spec.grid.value_or(w.grid);
  w.orientation = w.sharding == Sharding::block ? spec.orientation.value_or(w.orientation) : Orientation::row;

  if (spec.mesh || spec.mesh_dims) {
    const Mesh mesh = spec.mesh.value_or(w.mesh);
    w.mesh =
        joined_along(mesh, spec.mesh_dims.value_or(usual_mesh_dims(mesh, w.shape.size())), w.shape.size());
  }
  return workload;
}

ResolvedTensor resolve_tensor(const SourceTensor& source, const WorkloadSpec& flags,
                              std::string_view source_name) {
  const WorkloadSpec& says = source.says;
  if (!says.shape && !flags.shape) {
    throw UsageError(fmt::format("{} gives no shape", source_name),
                     {"add --shape, or give what this prints:  print(t.shape, t.dtype)"});
  }
  ResolvedTensor resolved{changed_by({}, says)};
  if (!source.shape_assumed.empty() && !flags.shape) resolved.assumed.push_back(source.shape_assumed);
  Workload& w = resolved.workload;
  if (!says.dtype && !flags.dtype) {
    // PyTorch prints no type for its default one.
    w.dtype = says.order == Order::dense ? Dtype::f32 : Dtype::bf16;
    resolved.assumed.push_back(fmt::format("the type is {} (--dtype)", dtype_names(w.dtype)));
  }
  w = changed_by(w, flags);
  if (w.order != Order::dense) {
    assume_card_defaults(resolved, says, flags);
  } else if (!flags.pitch && !flags.reads) {
    resolved.assumed.emplace_back("it is contiguous, and one read fetches it (--pitch, --reads)");
  }
  w = changed_by(w, {.alignment = flags.alignment});

  if (w.sharded()) {
    // A shard that follows from the grid is a fair reading of the user's own --shard or --grid, but not of a
    // source, whose tensor has a shard that we were not told.
    if (!w.shard_shape && says.sharding == w.sharding && !flags.grid) {
      throw UsageError(fmt::format("{} does not give the shard of this {}-sharded tensor{}{}", source_name,
                                   sharding_names(w.sharding), source.why_no_shard.empty() ? "" : ": ",
                                   source.why_no_shard),
                       {"add --shard-shape and --grid"});
    }
    if (!w.shard_shape)
      resolved.assumed.emplace_back("the shards are the least that cover it (--shard-shape)");
    if (!says.grid && !flags.grid) resolved.assumed.emplace_back("the grid is 8x8 (--grid)");
    if (w.sharding == Sharding::block && !says.orientation && !flags.orientation)
      resolved.assumed.emplace_back("its rows run down the grid (--orientation)");
  }
  static_cast<void>(w.geometry());
  return resolved;
}

std::optional<std::string> page_padding_warning(const Workload& workload) {
  constexpr std::size_t suspect_factor = 10;
  const Geometry g = workload.geometry();
  const std::size_t in_pages = g.pages() * g.page_bytes;
  if (workload.moved_bytes() / suspect_factor < in_pages) return {};
  auto text = fmt::format("each row of {} takes {} on the device, so {} times the rows' bytes move",
                          format_size(g.page_bytes), format_size(g.page_stride),
                          format_figure(ratio_of(workload.moved_bytes(), in_pages)));
  // With a card, such pages are real. Without, the rows are more likely not the ones that the user means.
  if (workload.card) return text;
  auto joined = workload.shape;
  if (joined.size() > 1 && g.shards_across == 1) {
    joined.pop_back();
    joined.back() *= workload.shape.back();
    text += fmt::format("; if the last two dimensions make one row, give --shape {}", fmt::join(joined, "x"));
  }
  return text + (workload.order == Order::dense ? "" : "; for a GPU tensor, give --layout dense");
}

}  // namespace readbench
