#include "harness/case_setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "host/cgroup.hpp"
#include "host/memory.hpp"
#include "scenario/workload_name.hpp"

namespace readbench {

// Later things may point into earlier ones.
SharedResources::~SharedResources() {
  while (!things_.empty()) things_.pop_back();
}

CaseSetup::CaseSetup(SharedResources& resources, Case measured, KernelPicker pick_kernel)
    : resources_(resources),
      case_(std::move(measured)),
      plan_(resources.context().plan_for(case_)),
      pick_kernel_(std::move(pick_kernel)) {}

std::size_t CaseSetup::largest(const Axis<std::size_t>& axis) const {
  std::size_t most = case_[axis];
  for (const auto& arm : resources_.cases()) most = std::max(most, arm[axis]);
  return most;
}

void CaseSetup::expect_memory(std::size_t bytes) const {
  // A pool's pages are not part of the free memory.
  const Pages pages = case_[axis::pages];
  const bool pooled = pages == Pages::huge_2m || pages == Pages::huge_1g;
  const std::size_t ranks = resources_.context().ranks().local_size();
  if (!resources_.empty()) return;
  require_memory(
      std::min(pooled ? bytes / 2 : bytes, 8 * max_bytes / ranks) * ranks,
      case_.benchmark->name + " at this size" + (ranks > 1 ? " on " + counted(ranks, "rank") : ""));
}

std::span<std::byte> CaseSetup::source(std::size_t bytes) {
  const Pages pages = case_[axis::pages];
  const std::size_t size = bytes + largest(axis::offset);
  const auto key = fmt::format("source {} {} {}", size, pages_names(pages), plan_.node);
  const auto& region = resources_.shared<Region>(key, size, pages, plan_.node);
  report_source([&region] { return region.placement(); });
  return region.bytes().subspan(case_[axis::offset], bytes);
}

Destination& CaseSetup::destination(std::size_t bytes, const std::string& role) {
  return destination(case_, bytes, role);
}

Destination& CaseSetup::destination(const Case& like, std::size_t bytes, const std::string& role) {
  RunContext& context = resources_.context();
  const Plan plan = context.plan_for(like);
  const int reader_node = context.topology().find_cpu(plan.reader_cpus.front())->node;
  // The source's node is an axis of its own. Without one, the destination lies with the rest of the memory.
  const int standard = like[axis::source_node] && reader_node >= 0 ? reader_node : plan.node;
  const int node = make_plan(context.topology(), {.node = like[axis::dest_node].value_or(standard)}).node;
  const DestinationSpec spec{.bytes = bytes,
                             .dest = like[axis::dest],
                             .node = node,
                             .remote = node != reader_node,
                             .memory = like[axis::host_memory],
                             .pages = like[axis::pages],
                             .device = context.runtime_device(like[axis::device]),
                             .takes_turns = resources_.cases().size() > 1};
  const auto key = fmt::format("{} {} {} {} {} {}", role, like[axis::device].text(), bytes,
                               dest_names(spec.dest), node, host_memory_names(spec.memory));
  auto& destination = resources_.shared<Destination>(key, spec);
  used_.destinations.push_back(&destination);
  return destination;
}

DeviceImage& CaseSetup::tensor(const Workload& workload, std::size_t part) {
  return resources_.shared<DeviceImage>(fmt::format("tensor {} {}", part, workload_name(workload)), workload);
}

SoftDevice& CaseSetup::soft_device(RingSizes rings, std::size_t part) {
  const Pages pages = case_[axis::pages];
  const auto key = fmt::format("soft {} {} {} {} {} {} {}", part, rings.later_upstream, rings.issue_bytes,
                               rings.completion_bytes, rings.alignment, pages_names(pages), plan_.node);
  auto& device = resources_.shared<SoftDevice>(key, rings, pages, plan_.node);
  report_source([&device] { return device.region().placement(); });
  note_device(device.info());
  return device;
}

Device& CaseSetup::device(RingSizes rings) {
  Device* const device = resources_.context().runtime_device(case_[axis::device]);
  if (device == nullptr) return soft_device(rings);
  used_.runtime = true;
  note_device(device->info());
  return *device;
}

void CaseSetup::note_device(const DeviceInfo& device) {
  for (const auto& [fact, value] : device.facts()) note(fact, value);
  if (const auto caveat = device.caveat(case_[axis::mode])) resources_.context().warn(*caveat);
  if (!device.timers.empty()) note("timer", timer_names(case_[axis::timing]));
  if (device.pins_memory) note("host_memory", host_memory_names(case_[axis::host_memory]));
}

Team& CaseSetup::team(std::size_t threads) { return team_on(plan_.cpus_for(threads)); }

Team& CaseSetup::team_on(const std::vector<int>& cpus) {
  auto& team = resources_.shared<Team>(fmt::format("team {}", fmt::join(cpus, " ")), cpus);
  used_.team = &team;
  return team;
}

std::size_t CaseSetup::usable_threads() const {
  const std::size_t cpus = plan_.reader_cpus.size() + plan_.spare_cpus.size();
  const auto quota = Cgroups().cpu_quota();
  return quota ? std::clamp(static_cast<std::size_t>(*quota), std::size_t{1}, cpus) : cpus;
}

std::vector<int> CaseSetup::cpus_for_library(std::size_t threads) {
  used_.runtime |= threads > 1;
  return plan_.cpus_for(threads);
}

Team& CaseSetup::pair() {
  if (plan_.reader_cpus.size() + plan_.spare_cpus.size() > 1) return team(2);
  return team_on({plan_.reader_cpus.front(), plan_.reader_cpus.front()});
}

KernelFunction CaseSetup::kernel(Role role, const Case& stand_in) {
  const Kernel& kernel = pick_kernel_(role, stand_in, *this);
  note("kernel", std::string(kernel.name));
  return kernel.run;
}

}  // namespace readbench
