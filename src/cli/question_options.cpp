#include "cli/question_options.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "cli/flags.hpp"
#include "dispatch/backends/loader.hpp"
#include "scenario/method_spec.hpp"

namespace readbench {
namespace {

bool has_device(Runtime backend) {
  try {
    return count_devices(runtime_names(backend)) > 0;
  } catch (const Unavailable&) {
    return false;
  }
}

// A tensor does not say whose GPU holds it.
std::vector<Runtime> backends_for(const ChosenWorkload& chosen) {
  if (chosen.source.site) return {chosen.source.site->backend};
  if (chosen.scenario.runtime == Runtime::tt_metal) return {};
  return {Runtime::cuda, Runtime::hip};
}

Runtime runtime_on(const DeviceName& device, Runtime source) {
  if (device.soft()) return source;
  const Runtime own = runtime_names.parse(device.backend);
  return source == Runtime::torch && own != Runtime::opencl ? source : own;
}

// With the parts of the method that the source itself shows.
MethodSpec with_shown(MethodSpec given, const ChosenWorkload& chosen) {
  const auto& site = chosen.source.site;
  if (!site) return given;
  const ReadMethod& method = chosen.scenario.method;
  given.mode = method.mode;
  if (site->shows_dest) given.dest = method.dest;
  if (site->shows_memory) given.host_memory = method.host_memory;
  return given;
}

struct CommandCost {
  double seconds;
  const char* source;
};

// Without the GPU, many copies would look free, and the answer would name some lesser bottleneck.
std::optional<CommandCost> gpu_command_cost(const QuestionInput& input) {
  const Scenario& scenario = input.chosen.scenario;
  const std::size_t commands = scenario.workload.commands();
  if (input.measures != Measures::program || scenario.runtime == Runtime::tt_metal || commands == 1 ||
      input.arguments.has("--command-cost"))
    return {};
  // Other reads spend their time on more than the command.
  if (const auto& site = input.chosen.source.site;
      site && site->cause == Cause::commands && site->burst_s > site->link_s)
    return CommandCost{ratio_of(site->burst_s - site->link_s, commands), "in the trace"};
  return CommandCost{6e-6, "on a V100"};  // a small cudaMemcpy, in gdrcopy's README
}

void list_assumptions(Question& question, const MethodSpec& known) {
  auto& assumed = question.assumed;
  const Scenario& scenario = question.scenario;
  const auto method = method_assumptions(scenario, known);
  assumed.insert(assumed.end(), method.begin(), method.end());
  if (const auto link = question.link(); link && !link->assumed.empty()) assumed.push_back(link->assumed);
}

}  // namespace

std::vector<DeviceName> QuestionInput::devices(const Ranks& ranks) const {
  if (const auto text = arguments.text("--device")) return devices_named(*text, ranks);
  for (const Runtime backend : backends_for(chosen)) {
    if (has_device(backend)) return devices_named(runtime_names(backend), ranks);
  }
  return {{}};
}

DeviceShare QuestionInput::share() const {
  DeviceShare known = share_from(arguments, chosen.unchanged_preset());
  if (const auto cost = gpu_command_cost(*this)) known.command_seconds = cost->seconds;
  return known;
}

Question QuestionInput::on(const DeviceName& device) const {
  const MethodSpec given = method_spec_from(arguments);
  Question question{.scenario = chosen.scenario, .assumed = chosen.assumed, .timing = timing_from(arguments)};
  Scenario& scenario = question.scenario;
  scenario.device = device;
  scenario.runtime = runtime_on(device, scenario.runtime);
  if (device.soft()) scenario.share = share();
  if (measures == Measures::limits) {
    scenario.method = {.dest = Dest::reused};
    scenario.workload.mesh = {};
  }
  scenario = changed_by(scenario, given);
  if (const auto reason = why_not_converted(scenario.workload.dtype, scenario.method.to))
    throw UsageError("--to: " + *reason, {"leave it out"});

  question.label = question.origin = chosen.source.phrase;
  if (const Preset* preset = chosen.unchanged_preset()) {
    question.label = preset->name + (preset->is_example() ? " (an example)" : "");
    question.origin = preset->origin;
  }
  if (measures == Measures::program) list_assumptions(question, with_shown(given, chosen));
  if (scenario.share.link_rate && !arguments.has("--link-rate"))
    question.assumed.push_back(
        fmt::format("a link of {} (--link-rate)", format_rate(*scenario.share.link_rate)));
  if (const auto cost = gpu_command_cost(*this); cost && device.soft())
    question.assumed.push_back(
        fmt::format("{} a copy, as {} (--command-cost)", format_seconds(cost->seconds), cost->source));

  if (device.soft() && scenario.method.host_memory != HostMemory::pageable) {
    if (given.host_memory) {
      throw UsageError("--host-memory needs a real device's runtime, and soft has none",
                       {"add --device cuda:0, hip:0 or opencl:0"});
    }
    // The host's share of a read into pinned memory is that of one with no copy.
    scenario.method.host_memory = HostMemory::pageable;
    if (!given.dest && !given.strategy) scenario.method.strategy = Strategy::direct;
  }
  return question;
}

std::optional<double> QuestionInput::target_fps(const DeviceName& device) const {
  const auto given = arguments.get("--target-fps", parse_frame_rate);
  const Preset* const preset = chosen.unchanged_preset();
  return given || preset == nullptr || !device.soft() ? given : preset->target_fps;
}

QuestionInput question_input(const Arguments& arguments, Measures measures, bool cores_is_grid) {
  return {arguments, workload_from(arguments, cores_is_grid), measures};
}

}  // namespace readbench
