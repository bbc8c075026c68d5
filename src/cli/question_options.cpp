#include "cli/question_options.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "cli/flags.hpp"

namespace readbench {
namespace {

struct FlagReach {
  std::string flag;
  bool has_effect = true;
  std::string applies_to;
};

std::vector<FlagReach> reach_of_flags(const QuestionInput& input, const std::string& command,
                                      const DeviceInfo& device) {
  const Arguments& typed = input.typed;
  const bool ceiling = command == "ceiling";
  const bool reads_workload = command == "diagnose" || command == "padding";
  const bool has_conditions = !typed.has("--no-conditions");
  const bool registers = input.subject.choices[axis::host_memory] == HostMemory::registered;
  const std::string frames = "diagnose, padding and sweep on soft, whose device's share is arithmetic";
  std::vector<FlagReach> reach{
      {"--observed", command == "diagnose" || ceiling, "diagnose and ceiling"},
      {"--target-fps", reads_workload, "diagnose and padding"},
      {"--to", reads_workload && input.subject.converts(),
       "diagnose and padding, on a tensor of another type"},
      {"--strip", typed.has("--strip") && reads_workload && input.subject.strips_after(device),
       "diagnose and padding, on a readback that strips in a second pass"},
      {"--mode", reads_workload, "diagnose and padding"},
      {"--direction", !ceiling || (!device.host_only && typed.has("--observed")),
       "diagnose, padding and sweep, and to ceiling's --observed on a real device"},
      {"--link-rate", !ceiling && device.host_only, frames},
      {"--command-cost", !ceiling && device.host_only, frames},
      {"--host-memory", !ceiling && device.pins_memory, "diagnose, padding and sweep on a real device"},
      {"--timing", !device.timers.empty(), "a real --device"},
      {"--fence", !device.timers.empty(), "a real --device"},
      {"--kernel", ceiling || !device.writes_to_target, "ceiling, and the copy out of soft's ring"},
      {"--pages", ceiling || !device.writes_to_target || registers,
       "ceiling, soft's ring, and registered host memory"},
      {"--threads", has_conditions, "ceiling's conditions, which --no-conditions leaves out"}};
  // With --bytes, only the number of pieces in one of the conditions is left of the workload.
  for (const auto& flag : workload_flags())
    reach.push_back({flag.name, has_conditions || !typed.has("--bytes"), "ceiling without --bytes"});
  return reach;
}

}  // namespace

QuestionInput question_input(const Arguments& typed, const std::string& command) {
  QuestionInput input{typed, typed, workload_from(typed, command != "sweep")};
  const Workload& workload = input.chosen.scenario.workload;
  auto& values = input.arguments.values;
  const ReadMethod& method = input.chosen.scenario.method;
  if (method.to != HostType::unchanged) values.try_emplace("--to", std::vector{host_type_names(method.to)});
  if (input.chosen.source.site) {
    values.try_emplace("--host-memory", std::vector{host_memory_names(method.host_memory)});
    values.try_emplace("--dest", std::vector{dest_names(method.dest)});
    values.try_emplace("--mode", std::vector{mode_names(method.mode)});
  }
  // The sweep's plain bytes have no pages to look a card's rate up by.
  if (const auto published = workload.link_rate(); published && command == "sweep")
    values.try_emplace("--link-rate", std::vector{fmt::format("{}GB/s", published->bytes_a_second / 1e9)});

  const bool on_soft = lower(trim(typed.text("--device").value_or("soft"))) == "soft";
  // A trace's kind of memory means nothing to soft.
  if (on_soft && !typed.has("--host-memory")) values.erase("--host-memory");
  input.subject = {workload,
                   input.chosen.preset,
                   choices_from(input.arguments),
                   input.chosen.assumed,
                   typed.has("--link-rate"),
                   input.chosen.source.phrase};
  if (on_soft && input.subject.choices[axis::host_memory] != HostMemory::pageable) {
    throw UsageError("--host-memory needs a real device's runtime, and soft has none",
                     {"add --device cuda:0, hip:0 or opencl:0"});
  }
  if (const auto reason = why_not_converted(workload.dtype, input.subject.choices[axis::to]))
    throw UsageError("--to: " + *reason, {"leave it out"});
  return input;
}

std::vector<std::string> notes_for(const Arguments& typed, const std::string& command) {
  std::vector<std::string> notes;
  for (const std::string flag : {"--bytes", "--shard-bytes", "--threads", "--cores"}) {
    const auto text = typed.text(flag);
    if (!text) continue;
    const bool is_list = flag == "--threads" || (flag == "--cores" && command == "sweep");
    if (const auto note = is_list ? split_list(*text).note : note_if_list_like(*text))
      notes.push_back(flag + ": " + *note);
  }
  return notes;
}

std::vector<std::string> warnings_for(const QuestionInput& input, const std::string& command,
                                      const DeviceInfo& device) {
  auto warnings = input.chosen.warnings;
  const Workload& workload = input.subject.workload;
  if (input.chosen.layout_assumed && !device.host_only) {
    warnings.push_back(
        fmt::format("--shape without --layout is taken as Tenstorrent's tiles, which moves {} for {} of "
                    "values; for an ordinary "
                    "CUDA, HIP or PyTorch tensor, add --layout dense",
                    format_size(workload.moved_bytes()), format_size(workload.useful_bytes())));
  }
  for (const auto& [flag, has_effect, applies_to] : reach_of_flags(input, command, device)) {
    if (input.typed.has(flag) && !has_effect) warnings.push_back(no_effect(flag, applies_to));
  }
  return warnings;
}

}  // namespace readbench
