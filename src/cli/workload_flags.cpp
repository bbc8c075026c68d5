#include "cli/workload_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <map>
#include <utility>

#include "base/document.hpp"
#include "base/units.hpp"
#include "scenario/flag_rules.hpp"
#include "scenario/printed_tensor.hpp"
#include "scenario/shape_text.hpp"
#include "scenario/sources.hpp"

namespace readbench {
namespace {

using FlagNames = std::initializer_list<const char*>;

void refuse_together(const Arguments& arguments, const std::string& one, FlagNames others) {
  for (const char* other : others) {
    if (arguments.has(one) && arguments.has(other))
      throw UsageError(one + " cannot be combined with " + other, {"leave one of them out"});
  }
}

void refuse_any(const Arguments& arguments, FlagNames flags, const std::string& subject,
                const std::string& way_out) {
  for (const char* flag : flags) {
    if (arguments.has(flag)) throw UsageError(subject + " no " + flag, {"leave it out, or " + way_out});
  }
}

std::size_t parse_reads(std::string_view text) { return parse_count(text, 1, max_reads); }
std::size_t parse_position(std::string_view text) { return parse_count(text, 1, max_bytes); }

WorkloadSpec workload_spec_from(const Arguments& arguments) {
  refuse_together(arguments, "--cores", {"--grid"});
  const auto choice = [&](std::string_view flag, const auto& names) {
    return arguments.get(flag, [&](const auto& text) { return names.parse(text); });
  };
  const auto cores =
      arguments.get("--cores", [](const auto& text) { return grid_of(parse_count(text, 1, max_cores)); });
  return {.shape = arguments.get("--shape", parse_shape),
          .dtype = choice("--dtype", dtype_names),
          .order = choice("--layout", order_names),
          .alignment = arguments.get("--align", parse_bytes),
          .sharding = choice("--shard", sharding_names),
          .grid = cores ? cores : arguments.get("--grid", parse_grid),
          .grid_flag = cores ? "--cores" : "--grid",
          .card = choice("--card", card_names),
          .memory = choice("--memory", card_memory_names),
          .shard_shape = arguments.get("--shard-shape", parse_shape),
          .orientation = choice("--orientation", orientation_names),
          .tile = arguments.get("--tile", parse_sides),
          .pitch = arguments.get("--pitch", parse_bytes),
          .reads = arguments.get("--reads", parse_reads),
          .mesh = arguments.get("--mesh", parse_mesh),
          .mesh_dims = arguments.get("--mesh-dims", parse_mesh_dims),
          .blocks = arguments.get("--blocks", parse_reads),
          .block_bytes = arguments.get("--block-bytes", parse_bytes)};
}

// A pipe can be read only once. The name - stands for stdin.
const Input& input_named(const std::string& name) {
  static std::map<std::string, Input> inputs;
  const std::string path = name == "-" ? "/dev/stdin" : name;
  if (!inputs.contains(path)) inputs[path] = read_input(path);
  return inputs[path];
}

// The text itself, @FILE, or - for stdin.
std::string tensor_text(const std::string& value) {
  if (value.starts_with('@')) return input_named(value.substr(1)).text;
  return value == "-" ? input_named(value).text : value;
}

SourcedScenario from_printed_tensor(const Arguments& arguments, const WorkloadSpec& flags) {
  const auto source = arguments.get("--tensor", [&](const auto&) {
    std::string text;
    for (const auto& value : arguments.all("--tensor"))
      text += (text.empty() ? "" : "\n") + tensor_text(value);
    return read_printed_tensor(text, flags);
  });
  return from_tensor(*source, flags, "--tensor");
}

SourcedScenario from_profile_op(ChosenWorkload& chosen, const Arguments& arguments) {
  const auto ops = chosen_ops(arguments);
  const ProfileOp& op =
      *std::find_if(ops.rbegin(), ops.rend(), [](const auto& row) { return !row.outputs.empty(); });
  const ProfileOutput& output = op.outputs.front();
  chosen.source = {op.name, output_phrase(op, output)};
  auto sourced = require_scenario(op, output);
  if (op.outputs.size() > 1) sourced.assumed.insert(sourced.assumed.begin(), "its first output (--output)");
  if (!arguments.has("--op")) sourced.assumed.insert(sourced.assumed.begin(), "the last op (--op)");
  return sourced;
}

SourcedScenario from_trace_site(ChosenWorkload& chosen, const Arguments& arguments,
                                const WorkloadSpec& flags) {
  refuse_any(arguments, {"--op", "--output"}, "a trace has", "choose a call site with --site");
  const std::size_t number = arguments.get("--site", parse_position).value_or(1);
  const auto site = inspect::read_trace_site(*arguments.text("--from"), number);
  chosen.source = {site.name, fmt::format("site {} ({})", number, site.name), site};
  return from_scenario(site.sourced, flags);
}

SourcedScenario from_named_preset(ChosenWorkload& chosen, const Arguments& arguments,
                                  const WorkloadSpec& flags) {
  const auto name = arguments.text("--preset");
  chosen.preset = &find_preset(name.value_or(presets().front().name), "or describe your own with --shape");
  if (!chosen.preset->workload.scattered)
    refuse_together(arguments, "--preset", {"--blocks", "--block-bytes"});
  auto sourced = from_preset(chosen.preset->workload, flags);
  if (!name) sourced.assumed.insert(sourced.assumed.begin(), chosen.preset->name + " (--preset)");
  return sourced;
}

SourcedScenario from_source(ChosenWorkload& chosen, const Arguments& arguments, const WorkloadSpec& flags) {
  if (arguments.has("--tensor")) return from_printed_tensor(arguments, flags);
  if (names_profile(arguments)) return from_profile_op(chosen, arguments);
  if (arguments.has("--from")) return from_trace_site(chosen, arguments, flags);
  if (arguments.has("--preset") || (!flags.shape && !flags.names_blocks()))
    return from_named_preset(chosen, arguments, flags);
  auto sourced = from_flags(flags);
  chosen.layout_assumed = sourced.scenario.workload.order == Order::tile && !flags.order && !flags.card &&
                          !flags.tile && !flags.mesh;
  return sourced;
}

}  // namespace

Flags workload_flags(const std::string& cores_help) {
  std::vector<std::string> names;
  for (const auto& preset : presets()) names.push_back(preset.name);
  return {
      {"--preset", "NAME", "A named workload, the first by default", names},
      {.name = "--tensor",
       .value = "TEXT",
       .help = "What ttnn or PyTorch printed: a tensor and its MemoryConfig, or a size and a dtype. "
               "@FILE reads a file, and - reads stdin",
       .repeatable = true},
      {"--from", "FILE", "A tt-metal ops profile, or a trace that `inspect` reads"},
      {"--op", "N", "The profile's Nth row; by default the last with an output on the device"},
      {"--output", "N", "Which of that op's outputs, counted from 0 as in the profile's columns"},
      {"--site", "N", "The trace's Nth call site; by default 1, the costliest"},
      {"--shape", "1x1x337920x1", "Your own tensor; by default bf16, tiled, height-sharded on 8x8 cores"},
      {"--dtype", "TYPE", "Its type", dtype_names.all()},
      {"--layout", "LAYOUT", "Its layout; dense is that of CUDA, HIP and PyTorch", order_names.all()},
      {"--pitch", "BYTES", "The distance between a dense tensor's rows"},
      {"--reads", "N", "How many reads fetch a dense tensor (1 by default)"},
      {"--card", "CARD", "Sets the alignments, the command slots and the link's rate", card_names.all()},
      {"--memory", "KIND", "Where the card holds it (dram by default)", card_memory_names.all()},
      {"--align", "BYTES",
       "What pages are padded to; by default 16 in L1, and in DRAM 32, or 64 on Blackhole"},
      {"--tile", "32x32", "Its tile, as rows by columns"},
      {"--shard", "KIND", "Its sharding", sharding_names.all()},
      {"--shard-shape", "160x48",
       "Its shard, as rows by columns or with --shard nd in any dimensions; by default the least that covers "
       "it"},
      {"--orientation", "WAY", "With column, block shards' rows run along the grid's x",
       orientation_names.all()},
      {"--grid", "8x8", "The device's cores, as columns by rows"},
      {"--cores", "N", cores_help},
      {"--mesh", "4x8", "Its devices, as rows by columns; --shape is then one device's part"},
      {"--mesh-dims", "2,3", "The dimension that each axis of the mesh is joined along, or none for copies"},
      {"--blocks", "N", "Scattered blocks in place of a tensor, as in KV-cache offload"},
      {"--block-bytes", "SIZE", "The size of each block"}};
}

bool names_profile(const Arguments& arguments) {
  const auto file = arguments.text("--from");
  return file && (file == "-" || !inspect::is_trace(*file));
}

std::vector<ProfileOp> chosen_ops(const Arguments& arguments) {
  refuse_together(arguments, "--from", {"--tensor", "--preset"});
  refuse_any(arguments, {"--site", "--blocks", "--block-bytes"}, "an ops profile has",
             "choose a row with --op");
  const ProfileChoice choice{
      arguments.get("--op", parse_position),
      arguments.get("--output", [](const auto& text) { return parse_count(text, 0, max_bytes); })};
  return chosen_from(read_ops_profile(input_named(*arguments.text("--from")), workload_spec_from(arguments)),
                     choice);
}

ChosenWorkload workload_from(const Arguments& all_arguments, bool cores_is_grid) {
  Arguments arguments = all_arguments;
  if (!cores_is_grid) arguments.values.erase("--cores");
  refuse_together(arguments, "--shape", {"--preset", "--blocks", "--block-bytes"});
  refuse_together(arguments, "--tensor", {"--preset", "--from", "--blocks", "--block-bytes"});
  refuse_together(arguments, "--from", {"--preset"});
  if (!arguments.has("--from"))
    refuse_any(arguments, {"--op", "--output", "--site"}, "without --from there is", "give --from FILE");

  const WorkloadSpec flags = workload_spec_from(arguments);
  ChosenWorkload chosen{.given = std::ranges::any_of(
                            workload_flags(), [&](const Flag& flag) { return arguments.has(flag.name); })};
  auto [scenario, assumed] = from_source(chosen, arguments, flags);
  for (const auto& [flag, applies_to] : idle_flags(scenario.workload, flags))
    chosen.warnings.push_back(no_effect(flag, applies_to));
  if (const auto warning = page_padding_warning(scenario.workload)) chosen.warnings.push_back(*warning);
  chosen.scenario = std::move(scenario);
  chosen.assumed = std::move(assumed);
  return chosen;
}

}  // namespace readbench
