#include "scenario/workload_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "scenario/presets.hpp"
#include "scenario/shape_text.hpp"
#include "scenario/workload_spec.hpp"

namespace readbench {
namespace {

std::string sides_text(Sides sides) { return fmt::format("{}x{}", sides.rows, sides.columns); }

// What a workload says beyond its shape, type and layout, as a flag and as a part of a name. Either may be
// empty.
struct Detail {
  std::string flag;
  std::string in_name;
};

std::vector<Detail> details_of(const Workload& w) {
  std::vector<Detail> details;
  const auto add = [&](std::string_view flag, std::string_view mark, const auto& value,
                       bool needs_flag = true) {
    auto in_name = fmt::format("{}{}", mark, value);
    for (const std::string_view separator : {"-", ","}) replace_all(in_name, separator, "_");
    details.push_back({needs_flag ? fmt::format(" {} {}", flag, value) : "", "-" + in_name});
  };
  if (w.order == Order::dense) {
    if (w.pitch != 0) add("--pitch", "p", w.pitch);
    if (w.reads != 1) add("--reads", "r", w.reads);
    return details;
  }
  add("--align", "a", w.alignment, w.alignment != page_alignment(w.card, w.memory));
  add("--shard", "", sharding_names(w.sharding));
  add("--grid", "", sides_text({w.grid.x, w.grid.y}), w.sharded() || w.grid != Grid{});
  if (w.shard_shape) add("--shard-shape", "s", sides_text(*w.shard_shape));
  if (w.sharding == Sharding::nd) add("--shard-shape", "s", fmt::to_string(fmt::join(w.nd_shard, "x")));
  if (w.orientation != Orientation::row) add("--orientation", "", orientation_names(w.orientation));
  if (w.tile != Sides{}) add("--tile", "t", sides_text(w.tile));
  if (w.card) add("--card", "", card_names(*w.card));
  if (w.card || w.memory != CardMemory::dram) add("--memory", "", card_memory_names(w.memory));
  if (w.on_mesh()) {
    add("--mesh", "m", sides_text({w.mesh.rows, w.mesh.columns}));
    add("--mesh-dims", "along_", mesh_dims_text(w.mesh));
  }
  return details;
}

void read_detail(WorkloadSpec& spec, std::string_view part) {
  const auto rest = part.substr(std::min<std::size_t>(1, part.size()));
  const char mark = !rest.empty() && rest[0] >= '0' && rest[0] <= '9' ? part[0] : '\0';
  const bool dense = spec.order == Order::dense;
  if (dense && mark == 'p') {
    spec.pitch = parse_bytes(rest);
  } else if (dense && mark == 'r') {
    spec.reads = parse_count(rest, 1, max_reads);
  } else if (dense) {
    throw UsageError(fmt::format("a dense tensor has no '{}'", part),
                     {"for example: 1620x1920-u8-dense-p2048-r4"});
  } else if (mark == 's') {
    spec.shard_shape = parse_shape(rest);
  } else if (mark == 't') {
    spec.tile = parse_sides(rest);
  } else if (mark == 'm') {
    spec.mesh = parse_mesh(rest);
  } else if (part.starts_with("along_")) {
    std::string dims(part.substr(part.find('_') + 1));
    replace_all(dims, "_", ",");
    spec.mesh_dims = parse_mesh_dims(dims);
  } else if (part == orientation_names(Orientation::column)) {
    spec.orientation = Orientation::column;
  } else if (std::ranges::count(card_memory_names.names, part) != 0) {
    spec.memory = card_memory_names.parse(part);
  } else {
    spec.card = card_names.parse(part);
  }
}

Workload tensor_named(std::span<const std::string> parts) {
  WorkloadSpec spec{parse_shape(parts[0]), dtype_names.parse(parts[1]), order_names.parse(parts[2])};
  parts = parts.subspan(3);
  if (spec.order != Order::dense) {
    spec.alignment = parse_count(parts[0].substr(1), 0, max_bytes);
    spec.sharding = sharding_names.parse(parts[1]);
    spec.grid = parse_grid(parts[2]);
    parts = parts.subspan(3);
  }
  for (const auto& part : parts) read_detail(spec, part);
  return changed_by({}, spec);
}

std::string placement_text(const Workload& w) {
  if (!w.sharded()) return "interleaved";
  const std::size_t busy = w.commands();
  auto cores = counted(w.grid.cores(), "core");
  if (busy != w.grid.cores()) cores = format_count(busy) + " of " + cores;
  if (w.sharding == Sharding::nd)
    return fmt::format("sharded as {} on {}", fmt::join(w.nd_shard, "x"), cores);
  return sharding_names(w.sharding) + "-sharded" +
         (w.shard_shape ? " as " + sides_text(*w.shard_shape) : "") + " on " + cores;
}

}  // namespace

std::string workload_name(const Workload& w) {
  const auto preset = std::ranges::find(presets(), w, &Preset::workload);
  if (preset != presets().end()) return preset->name;
  if (w.scattered) return fmt::format("blocks-{}", fmt::join(w.shape, "x"));
  auto name = fmt::format("{}-{}-{}", fmt::join(w.shape, "x"), dtype_names(w.dtype), order_names(w.order));
  for (const auto& detail : details_of(w)) name += detail.in_name;
  return name;
}

Workload parse_workload(std::string_view name) {
  const auto parts = split(lower(name), '-');
  Workload workload;
  if (parts.size() == 2 && parts[0] == "blocks" && split(parts[1], 'x').size() == 2) {
    const auto sizes = split(parts[1], 'x');
    workload = scattered_blocks(parse_count(sizes[0], 1, max_reads), parse_bytes(sizes[1]));
  } else if ((parts.size() >= 3 && parts[2] == "dense") || (parts.size() >= 6 && parts[3].starts_with('a'))) {
    workload = tensor_named(parts);
  } else {
    return find_preset(name, "or name one in full: 4096x32-bf16-row-a32-height-8x8, blocks-256x32768")
        .workload;
  }
  static_cast<void>(workload.geometry());
  return workload;
}

std::string flags_of(const Workload& w) {
  if (w.scattered) return fmt::format("--blocks {} --block-bytes {}", w.shape[0], w.shape[1]);
  auto flags = fmt::format("--shape {} --dtype {} --layout {}", fmt::join(w.shape, "x"), dtype_names(w.dtype),
                           order_names(w.order));
  for (const auto& detail : details_of(w)) flags += detail.flag;
  return flags;
}

std::string describe(const Workload& w) {
  if (w.scattered)
    return fmt::format("{} of {}", counted(w.shape[0], "scattered block"), format_size(w.shape[1]));
  std::vector<std::string> parts{fmt::format("{} {}", fmt::join(w.shape, "x"), dtype_names(w.dtype))};
  if (w.order == Order::dense) {
    parts.emplace_back("dense");
    if (w.pitch != 0) parts.push_back(fmt::format("at a pitch of {} B", format_count(w.pitch)));
    if (w.reads != 1) parts.push_back("in " + counted(w.reads, "read"));
    return join(parts, ", ");
  }
  parts.emplace_back(w.order == Order::tile ? "tiled" : "row-major");
  if (w.tile != Sides{}) parts.back() += " " + sides_text(w.tile);
  parts.push_back(placement_text(w));
  if (w.card || w.memory != CardMemory::dram)
    parts.emplace_back(w.memory == CardMemory::l1 ? "in L1" : "in DRAM");
  if (w.card) parts.back() += " on " + card_names(*w.card);
  if (w.on_mesh()) {
    parts.push_back(fmt::format("on each of {}x{} devices", w.mesh.rows, w.mesh.columns));
    parts.push_back(join_phrase(w.mesh));
  }
  return join(parts, ", ");
}

}  // namespace readbench
