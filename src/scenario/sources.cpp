#include "scenario/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "scenario/flag_rules.hpp"

namespace readbench {
namespace {

// A phrase for each value of `w` that was not given.
std::vector<std::string> values_not_given(const Workload& w, const WorkloadSpec& given) {
  std::vector<std::string> phrases;
  const auto list = [&](auto member, const std::string& value, std::string_view flag) {
    if (!(given.*member)) phrases.push_back(fmt::format("{} ({})", value, flag));
  };
  if (w.scattered) return phrases;
  list(&WorkloadSpec::dtype, dtype_names(w.dtype), "--dtype");
  list(&WorkloadSpec::order, w.order == Order::tile ? "tiled" : order_names(w.order), "--layout");
  if (w.order == Order::dense) {
    if (w.pitch == 0) list(&WorkloadSpec::pitch, "contiguous", "--pitch");
    if (w.reads == 1) list(&WorkloadSpec::reads, "one read", "--reads");
    return phrases;
  }
  if (w.order == Order::tile && w.tile == Sides{}) list(&WorkloadSpec::tile, "32x32 tiles", "--tile");
  list(&WorkloadSpec::card,
       !w.card                     ? "no particular card"
       : w.card == Card::blackhole ? "Blackhole"
                                   : "Wormhole",
       "--card");
  list(&WorkloadSpec::sharding, sharding_names(w.sharding) + (w.sharded() ? "-sharded" : ""), "--shard");
  list(&WorkloadSpec::memory, "in DRAM", "--memory");
  if (w.sharded()) {
    if (w.grid == Grid{}) list(&WorkloadSpec::grid, "8x8 cores", "--grid");
    if (!w.shard_shape && w.nd_shard.empty()) phrases.emplace_back("smallest shards (--shard-shape)");
    if (w.sharding == Sharding::block && w.orientation == Orientation::row)
      list(&WorkloadSpec::orientation, "rows down the grid", "--orientation");
  }
  if (w.on_mesh()) list(&WorkloadSpec::mesh_dims, join_phrase(w.mesh), "--mesh-dims");
  return phrases;
}

// The same where the flags changed a whole workload, which gave every value that it has.
std::vector<std::string> new_values_not_given(const Workload& w, const Workload& before,
                                              const WorkloadSpec& flags) {
  const auto had = values_not_given(before, {});
  auto phrases = values_not_given(w, flags);
  std::erase_if(phrases, [&](const std::string& phrase) { return std::ranges::count(had, phrase) != 0; });
  return phrases;
}

// `by_ttnn`: its program is known to read it with ttnn.
Scenario usual_scenario(Workload workload, const WorkloadSpec& flags, bool by_ttnn) {
  check_flags_fit(workload, flags);
  static_cast<void>(workload.geometry());
  Scenario scenario{.workload = std::move(workload)};
  const Workload& w = scenario.workload;
  if (w.scattered || w.order == Order::dense) {
    scenario.runtime = Runtime::cuda;
  } else if (by_ttnn || flags.mesh || w.on_mesh()) {
    scenario.method.strip = StripPass::ttnn;
  }
  // No host computes in block floats, and ttnn gives them to it as float32.
  if (w.encoded()) scenario.method.to = HostType::f32;
  return scenario;
}

void require_shard(const Workload& w, const SourceTensor& source, const WorkloadSpec& flags,
                   std::string_view source_name) {
  // A shard that follows from the grid is a fair reading of the user's own --shard or --grid, but not of a
  // source, whose tensor has a shard that we were not told.
  if (!w.sharded() || w.shard_shape || !w.nd_shard.empty() || source.says.sharding != w.sharding ||
      flags.grid)
    return;
  throw UsageError(
      fmt::format("{} does not give the shard of this {}-sharded tensor{}{}", source_name,
                  sharding_names(w.sharding), source.why_no_shard.empty() ? "" : ": ", source.why_no_shard),
      {"add --shard-shape and --grid"});
}

}  // namespace

SourcedScenario from_flags(const WorkloadSpec& flags) {
  WorkloadSpec given = flags;
  if (!given.order && (given.pitch || given.reads)) given.order = Order::dense;
  const Workload workload = changed_by({}, given);
  return {usual_scenario(workload, flags, false), values_not_given(workload, given)};
}

SourcedScenario from_preset(const Workload& preset, const WorkloadSpec& flags) {
  const Workload workload = changed_by(preset, flags);
  return {usual_scenario(workload, flags, false), new_values_not_given(workload, preset, flags)};
}

SourcedScenario from_scenario(SourcedScenario source, const WorkloadSpec& flags) {
  const auto [usual, assumed] = from_preset(source.scenario.workload, flags);
  source.scenario.workload = usual.workload;
  source.scenario.method.strip = usual.method.strip;
  source.scenario.method.to = usual.method.to;
  source.assumed.insert(source.assumed.end(), assumed.begin(), assumed.end());
  return source;
}

SourcedScenario from_tensor(const SourceTensor& source, const WorkloadSpec& flags,
                            std::string_view source_name) {
  const WorkloadSpec given = overridden(source.says, flags);
  if (!given.shape) {
    throw UsageError(fmt::format("{} gives no shape", source_name),
                     {"add --shape, or give what this prints:  print(t.shape, t.dtype)"});
  }
  // Each framework's own defaults. Outside ttnn, the default type is the one that is not printed.
  const bool by_ttnn = source.framework == Framework::ttnn;
  WorkloadSpec usual{.dtype = by_ttnn ? Dtype::bf16 : Dtype::f32,
                     .order = by_ttnn ? Order::tile : Order::dense,
                     .card = source.usual_card};
  if (!given.shard_shape && !given.grid) usual.sharding = Sharding::interleaved;
  const Workload w = changed_by({}, overridden(usual, given));
  require_shard(w, source, flags, source_name);

  SourcedScenario sourced{usual_scenario(w, flags, by_ttnn), source.assumed};
  if (source.framework == Framework::torch && w.order == Order::dense)
    sourced.scenario.runtime = Runtime::torch;
  // PyTorch, JAX and NumPy do not fill a new result with zeros, as a vector does.
  if (!by_ttnn && w.order == Order::dense) sourced.scenario.method.dest = Dest::malloc;
  for (auto& phrase : values_not_given(w, given)) sourced.assumed.push_back(std::move(phrase));
  return sourced;
}

}  // namespace readbench
