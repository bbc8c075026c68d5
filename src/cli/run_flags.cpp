#include "cli/run_flags.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "cli/flags.hpp"
#include "scenario/workload_name.hpp"

namespace readbench {
namespace {

// An axis that a benchmark has and that some of its cases make no use of. The result's fact shows the use.
struct ConditionalAxis {
  std::string_view axis;
  const char* fact;
  const char* applies_to;
};

constexpr std::array conditional_axes{
    ConditionalAxis{"timing", "timer", "a real device, such as --device opencl:0"},
    ConditionalAxis{"fence", "timer", "a real device, such as --device opencl:0"},
    ConditionalAxis{"kernel", "kernel",
                    "cases in which the host copies, with no strip or decode in the same pass"},
    ConditionalAxis{"strip", "strip", "readbacks that strip in a second pass, such as strip-after on tiles"},
    ConditionalAxis{"pages", "pages", "cases with a source in host memory, and to --host-memory registered"}};

const ConditionalAxis* find_conditional(std::string_view axis) {
  const auto* const found = std::ranges::find(conditional_axes, axis, &ConditionalAxis::axis);
  return found == conditional_axes.end() ? nullptr : found;
}

bool takes_value(const Case& measured, const std::string& axis, const std::vector<std::string>& texts) {
  const AxisRange* const range = measured.benchmark->find_axis(axis);
  return range != nullptr && std::ranges::any_of(texts, [&](const std::string& text) {
           return range->try_canonical(text) == measured.values.at(axis);
         });
}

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

void RunFlags::wish(const std::string& flag, const std::string& axis,
                    const std::vector<std::string>& values) {
  auto found = std::ranges::find(wishes_, flag, &Wish::flag);
  if (found == wishes_.end()) found = wishes_.insert(found, {flag});
  found->values[axis] = values;
}

void RunFlags::take_flags(const ChosenWorkload& workload) {
  const auto take = [&](const std::string& flag, const std::string& axis,
                        const std::vector<std::string>& values) {
    if (arguments_.has(flag)) wish(flag, axis, values);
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
    if (!arguments_.has("--" + axis)) take("--" + axis, axis, {value});
  }
  for (const auto& [axis, value] : choices_from(parsed).values) take("--" + axis, axis, {value});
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
    wish("--set " + axis, axis, values);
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
  for (Wish& wish : wishes_) {
    if (wish.values.contains("device") && wish.values["device"] == asked) wish.values["device"] = devices;
  }
  // One device places every case, whatever its axes.
  if (devices.size() == 1)
    std::erase_if(wishes_, [&](const Wish& wish) { return wish.values == AxisChoices{{"device", devices}}; });
}

std::string RunFlags::where_it_applies(const Wish& wish) const {
  std::vector<std::string> names;
  for (const Benchmark* benchmark : catalogue()) {
    const auto has = [&](const auto& axis) { return benchmark->find_axis(axis.first) != nullptr; };
    if (std::ranges::any_of(wish.values, has)) names.push_back(benchmark->name);
  }
  return join(names, ", ");
}

void RunFlags::check_against(const std::vector<const Case*>& chosen) {
  std::erase_if(wishes_, [&](const Wish& wish) {
    bool has_axis = false;
    for (const Case* measured : chosen) {
      for (const auto& [axis, texts] : wish.values) {
        if (takes_value(*measured, axis, texts)) return false;
        has_axis |= measured->benchmark->find_axis(axis) != nullptr;
      }
    }
    context_.warn(no_effect(wish.flag, has_axis
                                           ? "cases that get no other value from --set or their whole name"
                                           : where_it_applies(wish)));
    return true;
  });
}

void RunFlags::note_use(const Result& result) {
  any_result_ = true;
  device_share_used_ |= result.record.find("device_share(s)").has_value();
  const bool registered = result.measured[axis::host_memory] == HostMemory::registered;
  for (Wish& wish : wishes_) {
    for (const auto& [axis, texts] : wish.values) {
      const ConditionalAxis* const condition = find_conditional(axis);
      const bool idle = condition != nullptr && !result.facts.contains(condition->fact) &&
                        !(axis == axis::pages.name && registered);
      wish.used |= condition == nullptr || (!idle && takes_value(result.measured, axis, texts));
    }
  }
}

void RunFlags::warn_of_unused() {
  if (!any_result_) return;
  for (const Wish& wish : wishes_) {
    if (!wish.used)
      context_.warn(no_effect(wish.flag, find_conditional(wish.values.begin()->first)->applies_to));
  }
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
