#include "harness/trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "harness/calibration.hpp"
#include "harness/kernel_choice.hpp"
#include "host/memory.hpp"
#include "tensor/workload_name.hpp"

namespace readbench {

// Later things may point into earlier ones.
Workbench::~Workbench() {
  while (!things_.empty()) things_.pop_back();
}

Trial::Trial(Workbench& bench, Case measured)
    : bench_(bench), case_(std::move(measured)), plan_(bench.lab().plan_for(case_)) {}

std::size_t Trial::largest(const Axis<std::size_t>& axis) const {
  std::size_t most = case_[axis];
  for (const auto& arm : bench_.cases()) most = std::max(most, arm[axis]);
  return most;
}

void Trial::expect_memory(std::size_t bytes) const {
  // A pool's pages are not part of the free memory.
  const Pages pages = case_[axis::pages];
  const bool pooled = pages == Pages::huge_2m || pages == Pages::huge_1g;
  const std::size_t ranks = bench_.lab().ranks().local_size();
  if (!bench_.empty()) return;
  require_memory(
      std::min(pooled ? bytes / 2 : bytes, 8 * max_bytes / ranks) * ranks,
      case_.benchmark->name + " at this size" + (ranks > 1 ? " on " + counted(ranks, "rank") : ""));
}

std::span<std::byte> Trial::source(std::size_t bytes) {
  const Pages pages = case_[axis::pages];
  const std::size_t size = bytes + largest(axis::offset);
  const auto key = fmt::format("source {} {} {}", size, pages_names(pages), plan_.node);
  equipment_.source = &bench_.shared<Region>(key, size, pages, plan_.node);
  return equipment_.source->bytes().subspan(case_[axis::offset], bytes);
}

Destination& Trial::destination(std::size_t bytes, const std::string& role) {
  Lab& lab = bench_.lab();
  const int reader_node = lab.topology().find_cpu(plan_.reader_cpus.front())->node;
  // The source's node is an axis of its own. Without one, the destination lies with the rest of the memory.
  const int standard = case_[axis::source_node] && reader_node >= 0 ? reader_node : plan_.node;
  const int node = make_plan(lab.topology(), {.node = case_[axis::dest_node].value_or(standard)}).node;
  const auto device = case_[axis::device];
  const DestinationSpec spec{bytes,
                             case_[axis::dest],
                             node,
                             node != reader_node,
                             case_[axis::host_memory],
                             case_[axis::pages],
                             device.soft() ? nullptr : &lab.real_device(device)};
  const auto key =
      fmt::format("{} {} {} {} {}", role, bytes, dest_names(spec.dest), node, host_memory_names(spec.memory));
  auto& destination = bench_.shared<Destination>(key, spec);
  equipment_.destinations.push_back(&destination);
  return destination;
}

Tensor& Trial::tensor(const Workload& workload) {
  return bench_.shared<Tensor>("tensor " + workload_name(workload), workload);
}

SoftDevice& Trial::soft_device(RingSizes rings) {
  const Pages pages = case_[axis::pages];
  const auto key = fmt::format("soft {} {} {} {} {}", rings.issue_bytes, rings.completion_bytes,
                               rings.alignment, pages_names(pages), plan_.node);
  auto& device = bench_.shared<SoftDevice>(key, rings, pages, plan_.node);
  equipment_.source = &device.region();
  note("device", device.info().name);
  note("device_model", device.info().model);
  return device;
}

Device& Trial::device(RingSizes rings) {
  const auto name = case_[axis::device];
  if (name.soft()) return soft_device(rings);
  Device& device = bench_.lab().real_device(name);
  note("device", device.info().name);
  note("device_model", device.info().model);
  note("driver", device.info().driver);
  note("runtime", device.info().runtime);
  note("timer", timer_names(case_[axis::timing]));
  note("host_memory", host_memory_names(case_[axis::host_memory]));
  return device;
}

Team& Trial::team(std::size_t threads) {
  auto& team = bench_.shared<Team>(fmt::format("team {}", threads), plan_.cpus_for(threads));
  equipment_.team = &team;
  return team;
}

Team& Trial::pair() {
  if (plan_.reader_cpus.size() + plan_.spare_cpus.size() > 1) return team(2);
  const int cpu = plan_.reader_cpus.front();
  auto& team = bench_.shared<Team>("pair on one CPU", std::vector{cpu, cpu});
  equipment_.team = &team;
  return team;
}

KernelFunction Trial::kernel(Role role, const Case& stand_in) {
  if (forced_kernel_ != nullptr) return forced_kernel_;
  const auto name = role == Role::copy ? case_[axis::kernel] : std::string(auto_kernel);
  const Kernel& kernel = name == auto_kernel ? fastest_kernel(role, stand_in, *this) : kernel_named(name);
  note("kernel", std::string(kernel.name));
  return kernel.run;
}

}  // namespace readbench
