#include "cli/run_flags.hpp"

#include <algorithm>
#include <utility>

#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "cli/flags.hpp"
#include "scenario/workload_name.hpp"

namespace readbench {
namespace {

// A trace settles how it is read. Block floats given by flags alone stay encoded, since `run` also measures
// their plain move.
Case implied_by(const ChosenWorkload& chosen, const Arguments& arguments) {
  const ReadMethod& method = chosen.scenario.method;
  Case implied;
  const bool by_source = arguments.has("--tensor") || arguments.has("--from") ||
                         (chosen.preset != nullptr && chosen.preset->workload.encoded());
  if (by_source && method.to != HostType::unchanged) implied = implied.with(axis::to, method.to);
  if (!chosen.source.site) return implied;
  return implied.with(axis::host_memory, method.host_memory)
      .with(axis::dest, method.dest)
      .with(axis::mode, method.mode)
      .with(axis::direction, method.direction);
}

}  // namespace

RunFlags::RunFlags(const Arguments& arguments, const ChosenWorkload& workload,
                   std::vector<const Benchmark*> benchmarks, RunContext& context)
    : arguments_(arguments), benchmarks_(std::move(benchmarks)), context_(context) {
  take_flags(workload);
  take_sets();
  name_devices();
}

void RunFlags::take_flags(const ChosenWorkload& workload) {
  const auto take = [&](const std::string& flag, const std::string& axis,
                        const std::vector<std::string>& values) {
    if (arguments_.has(flag)) given_.push_back({flag, axis, values});
    // A flag is for the benchmarks that have its axis.
    if (axis == axis::device.name || any_has_axis(benchmarks_, axis)) choices_[axis] = values;
  };
  // Each benchmark has its own idea of these values.
  Arguments parsed = arguments_;
  for (const std::string axis : {"cores", "bytes", "direction", "device"}) {
    if (const auto value = arguments_.text("--" + axis)) take("--" + axis, axis, {*value});
    parsed.values.erase("--" + axis);
  }
  if (const auto note = note_if_list_like(arguments_.text("--bytes").value_or("")))
    context_.note("--bytes: " + *note);
  if (const auto threads = arguments_.text("--threads")) take("--threads", "threads", split(*threads, ','));

  for (const auto& [axis, value] : implied_by(workload, arguments_).values) {
    if (!arguments_.has("--" + axis)) take("--" + axis, axis, {value.text});
  }
  static_cast<void>(method_spec_from(parsed));
  static_cast<void>(timing_from(parsed));
  for (const auto& [axis, values] : method_choices(parsed)) take("--" + axis, axis, values);
  if (!workload.given) return;
  for (const auto& flag : workload_flags())
    take(flag.name, "workload", {workload_name(workload.scenario.workload)});
}

void RunFlags::take_sets() {
  AxisChoices set;
  for (const auto& text : arguments_.all("--set")) {
    const auto equals = text.find('=');
    if (equals == std::string::npos)
      throw UsageError("--set: '" + text + "' is not AXIS=V1,V2", {"for example: --set bytes=4KiB,1MiB"});
    const auto axis = text.substr(0, equals);
    auto [items, note] = split_list(text.substr(equals + 1));
    if (note) context_.note("--set " + axis + ": " + *note);
    std::ranges::move(items, std::back_inserter(set[axis]));
  }
  for (const auto& [axis, values] : set) {
    given_.push_back({"--set " + axis, axis, values});
    choices_[axis] = values;
  }
}

void RunFlags::name_devices() {
  const auto names_of = [&](const std::vector<std::string>& texts) {
    std::vector<std::string> names;
    for (const auto& text : texts) {
      for (const auto& device : devices_named(text, context_.ranks())) names.push_back(device.text('-'));
    }
    return names;
  };
  if (!choices_.contains("device")) return;
  const auto asked = std::exchange(choices_["device"], {});
  const auto& devices = choices_["device"] = names_of(asked);
  for (AxisFlag& given : given_) {
    if (given.axis == "device" && given.values == asked) given.values = devices;
  }
  // One device places every case, whatever its axes.
  if (devices.size() == 1)
    std::erase_if(given_,
                  [&](const AxisFlag& given) { return given.axis == "device" && given.values == devices; });
}

void RunFlags::check_against(const std::vector<const Case*>& chosen) {
  AxisUse use;
  for (const Case* measured : chosen) use.note(*measured, context_.device_info((*measured)[axis::device]));
  for (const auto& [flag, axis, values] : given_) {
    if (const auto reach = use.unless_used(axis, values, catalogue())) context_.warn(no_effect(flag, *reach));
  }
}

void RunFlags::warn_of_unused() {
  for (const auto& flag : share_flags()) {
    if (arguments_.has(flag.name) && !device_share_used_)
      context_.warn(no_effect(flag.name, "dispatch/readback and padding/readback on soft"));
  }
  if (arguments_.has("--seed") && context_.calibrated.empty())
    context_.warn(no_effect("--seed", "the questions, and to the order in which `auto` tries its kernels"));
}

void RunFlags::check_others(const GoogleBenchmark& library, bool lists_only) {
  const auto warn_if = [&](bool idle, const std::string& name, std::string_view applies_to) {
    if (idle && library.flag(name)) context_.warn(no_effect(library.spelling(name), applies_to));
  };
  for (const char* name : {"min_warmup_time", "perf_counters", "color", "counters_tabular"})
    warn_if(true, name, "other programs that use Google Benchmark");
  warn_if(arguments_.has("--case-time"), "min_time", "a run without --case-time");
  warn_if(arguments_.has("REGEX"), "filter", "a run without REGEX");
  warn_if(!library.output_file(), "out_format", "a run with --benchmark_out");
  if (!lists_only) return;

  const std::string measuring = "a run that measures, and not to a list";
  for (const char* name : {"out", "min_time"}) warn_if(true, name, measuring);
  Flags idle = joined({share_flags(), placement_flags(), output_flags()});
  for (const char* name : {"--repetitions", "--case-time", "--strict", "--seed", "--pss-sampler"})
    idle.push_back({name});
  for (const auto& flag : idle) {
    if (arguments_.has(flag.name)) context_.warn(no_effect(flag.name, measuring));
  }
}

}  // namespace readbench
