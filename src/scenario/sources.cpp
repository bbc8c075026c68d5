#include "scenario/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "scenario/flag_rules.hpp"

namespace readbench {
namespace {

// A phrase for each value of `w` that neither spec gives.
std::vector<std::string> values_not_given(const Workload& w, const WorkloadSpec& says,
                                          const WorkloadSpec& flags) {
  std::vector<std::string> phrases;
  const auto list = [&](auto member, const std::string& value, std::string_view flag) {
    if (!(says.*member) && !(flags.*member)) phrases.push_back(fmt::format("{} ({})", value, flag));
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
  list(&WorkloadSpec::card, w.card ? "Wormhole" : "no particular card", "--card");
  list(&WorkloadSpec::sharding, sharding_names(w.sharding) + (w.sharded() ? "-sharded" : ""), "--shard");
  list(&WorkloadSpec::memory, "in DRAM", "--memory");
  if (w.sharded()) {
    if (w.grid == Grid{}) list(&WorkloadSpec::grid, "8x8 cores", "--grid");
    if (!w.shard_shape) phrases.emplace_back("smallest shards (--shard-shape)");
    if (w.sharding == Sharding::block && w.orientation == Orientation::row)
      list(&WorkloadSpec::orientation, "rows down the grid", "--orientation");
  }
  if (w.on_mesh()) list(&WorkloadSpec::mesh_dims, join_phrase(w.mesh), "--mesh-dims");
  return phrases;
}

// The same where the flags changed a whole workload, which gave every value that it has.
std::vector<std::string> values_not_given(const Workload& w, const Workload& before,
                                          const WorkloadSpec& flags) {
  const auto had = values_not_given(before, WorkloadSpec{}, {});
  auto phrases = values_not_given(w, WorkloadSpec{}, flags);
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
  if (!w.sharded() || w.shard_shape || source.says.sharding != w.sharding || flags.grid) return;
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
  return {usual_scenario(workload, flags, false), values_not_given(workload, WorkloadSpec{}, given)};
}

SourcedScenario from_preset(const Workload& preset, const WorkloadSpec& flags) {
  const Workload workload = changed_by(preset, flags);
  return {usual_scenario(workload, flags, false), values_not_given(workload, preset, flags)};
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
  const WorkloadSpec& says = source.says;
  if (!says.shape && !flags.shape) {
    throw UsageError(fmt::format("{} gives no shape", source_name),
                     {"add --shape, or give what this prints:  print(t.shape, t.dtype)"});
  }
  // Each framework's own defaults. Outside ttnn, the default type is the one that is not printed.
  const bool by_ttnn = source.framework == Framework::ttnn;
  Workload w = by_ttnn ? Workload{} : dense_tensor({}, Dtype::f32);
  w = changed_by(changed_by(w, says), flags);
  const bool sharded_by_flags = flags.shard_shape || flags.grid;
  WorkloadSpec usual{.alignment = flags.alignment};
  if (!w.card) usual.card = Card::wormhole;
  if (!says.sharding && !flags.sharding && !sharded_by_flags) usual.sharding = Sharding::interleaved;
  w = changed_by(w, usual);
  require_shard(w, source, flags, source_name);

  SourcedScenario sourced{usual_scenario(w, flags, by_ttnn), source.assumed};
  if (source.framework == Framework::torch && w.order == Order::dense)
    sourced.scenario.runtime = Runtime::torch;
  for (auto& phrase : values_not_given(w, says, flags)) sourced.assumed.push_back(std::move(phrase));
  return sourced;
}

}  // namespace readbench
