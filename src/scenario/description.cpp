#include "scenario/description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace readbench {

Description description_of(const Workload& workload, std::vector<std::string> assumed) {
  const Geometry geometry = workload.geometry();
  const std::size_t devices = workload.mesh.devices();
  const Waste waste = waste_of(workload);
  const auto link = workload.total_link_rate();
  if (link && !link->assumed.empty()) assumed.push_back(link->assumed);
  return {.workload = workload,
          .assumed = std::move(assumed),
          .useful_bytes = workload.total_useful_bytes(),
          .moved_bytes = workload.total_moved_bytes(),
          .page_bytes = geometry.page_bytes,
          .padded_page_bytes = geometry.page_stride,
          .commands = workload.total_commands(),
          .waste = {waste.tile_bytes * devices, waste.shard_bytes * devices, waste.page_bytes * devices},
          .link = link};
}

Descriptions describe_outputs(const std::vector<ProfileOp>& ops) {
  Descriptions found;
  const ProfileOp* last = nullptr;
  for (const auto& op : ops) {
    std::vector<std::string> faults;
    for (const auto& output : op.outputs) {
      last = &op;
      if (output.fault) {
        const bool only = output.number == 0 && op.outputs.size() == 1;
        faults.push_back((only ? "" : fmt::format("output {}: ", output.number)) + output.fault->what());
        continue;
      }
      const auto& [scenario, assumed] = output.sourced;
      auto& description = found.workloads.emplace_back(description_of(scenario.workload, assumed));
      description.op = op.number;
      description.output = output.number;
      description.name = op.name;
    }
    if (op.outputs.empty()) faults.emplace_back("it has no output on the device");
    if (!faults.empty()) found.skipped[op.number] = join(faults, "; ");
  }
  if (found.workloads.empty() && last != nullptr) {
    const ProfileOutput& output = last->outputs.back();
    throw UsageError(fmt::format("{}{}: {}", ops.size() > 1 ? "no output can be described; the last is " : "",
                                 output_phrase(*last, output), output.fault->what()),
                     output.fault->hints());
  }
  if (ops.size() > 1) std::ranges::stable_sort(found.workloads, std::greater{}, &Description::wasted_bytes);
  return found;
}

}  // namespace readbench
