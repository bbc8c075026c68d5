#include "scenario/description.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace readbench {

Description description_of(const Workload& workload, std::vector<std::string> assumed) {
  const Geometry geometry = workload.geometry();
  return {.workload = workload,
          .assumed = std::move(assumed),
          .useful_bytes = workload.useful_bytes(),
          .moved_bytes = workload.moved_bytes(),
          .page_bytes = geometry.page_bytes,
          .padded_page_bytes = geometry.page_stride,
          .commands = workload.commands(),
          .waste = waste_of(workload),
          .link = workload.link_rate()};
}

Descriptions describe_outputs(const std::vector<ProfileOp>& ops, const WorkloadSpec& flags) {
  Descriptions found;
  for (const auto& op : ops) {
    try {
      auto [scenario, assumed] = op.resolve(flags);
      auto& description = found.workloads.emplace_back(description_of(scenario.workload, std::move(assumed)));
      description.op = op.number;
      description.name = op.name;
    } catch (const UsageError& error) {
      found.skipped[op.number] = error.what();
    }
  }
  std::ranges::stable_sort(found.workloads, std::greater{}, &Description::wasted_bytes);
  return found;
}

}  // namespace readbench
