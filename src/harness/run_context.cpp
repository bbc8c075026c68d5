#include "harness/run_context.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "dispatch/backends/loader.hpp"
#include "dispatch/soft_device.hpp"
#include "host/affinity.hpp"
#include "host/facts.hpp"

namespace readbench {
namespace {

// A few turns of a daemon can be much of a short measurement, and are no sign of a busy host.
bool is_contended(const TimeUse& use) {
  constexpr double least_fraction = 0.15;
  constexpr std::chrono::milliseconds least_lost{40};
  return use.lost > least_lost && to_seconds(use.lost) > least_fraction * to_seconds(use.sampling);
}

}  // namespace

RunContext::RunContext(Settings settings, Ranks& ranks, Listener listener)
    : settings_(std::move(settings)),
      ranks_(ranks),
      listener_(std::move(listener)),
      launch_cpus_(allowed_cpus()),
      topology_(local_topology()) {
  if (ranks_.size() > 1) divide_cpus();
  make_plan(topology_, settings_.placement);
}

void RunContext::divide_cpus() {
  // --cpus is the same for every rank, so each takes the part of it that its launcher gave it.
  auto& requested = settings_.placement.cpus;
  const auto is_requested = [&](const Cpu& cpu) {
    return requested.empty() || std::ranges::count(requested, cpu.id) != 0;
  };
  if (std::ranges::none_of(topology_.cpus, is_requested)) make_plan(topology_, settings_.placement);
  std::erase_if(topology_.cpus, std::not_fn(is_requested));
  requested.clear();

  std::string mine = host_facts().name;
  for (const auto& cpu : topology_.cpus) mine += fmt::format(" {}", cpu.id);
  const auto all = ranks_.exchange(mine);
  const auto before = std::count(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(ranks_.rank()), mine);
  const auto own = cpus_of_rank(topology_, static_cast<std::size_t>(before),
                                static_cast<std::size_t>(std::ranges::count(all, mine)));
  std::erase_if(topology_.cpus, [&](const Cpu& cpu) { return std::ranges::count(own, cpu.id) == 0; });
}

Plan RunContext::plan_for(const Case& measured) {
  PlacementRequest request = settings_.placement;
  if (const auto cpu = measured[axis::cpu]) {
    // That CPU leads, and the others stay there for more threads.
    make_plan(topology_, {.cpus = {*cpu}});
    request.cpus = {*cpu};
    for (const auto& other : topology_.cpus) {
      if (other.id != *cpu && other.node == topology_.find_cpu(*cpu)->node) request.cpus.push_back(other.id);
    }
  }
  if (const auto device = measured[axis::device]; runtime_device(device) != nullptr)
    request.device_node = device_nodes_.at(device.text());
  Plan plan = make_plan(topology_, request);
  if (const auto node = measured[axis::source_node]) {
    // The reader stays where it is; the distance to the memory is what is measured.
    plan.node = make_plan(topology_, {.node = node}).node;
  } else if (plan.remote) {
    warn(fmt::format("the memory is on node {}, and no CPU that may be used is: the reader runs on CPU {}",
                     plan.node, plan.reader_cpus.front()));
  }
  return plan;
}

Device* RunContext::runtime_device(const DeviceName& name) {
  if (name.soft()) return nullptr;
  if (const auto found = devices_.find(name.text()); found != devices_.end()) return found->second.get();
  // The runtime's threads inherit this mask. They must not end up on the reader's CPU alone.
  const ScopedAffinity unpinned(launch_cpus_);
  auto device = open_real_device(name.backend, name.index);
  const auto& address = device->info().bus_address;
  auto& node = device_nodes_[name.text()];
  if (!address.empty()) node = local_topology(true).node_of_device(address);
  if (topology_.nodes.size() > 1 && (!node || topology_.find_node(*node) == nullptr)) {
    warn(
        fmt::format("the node of {} is unknown or may not be used, so the reader may be far from it; choose "
                    "one with --node",
                    name.text()));
  }
  return (devices_[name.text()] = std::move(device)).get();
}

const DeviceInfo& RunContext::device_info(const DeviceName& name) {
  const Device* const device = runtime_device(name);
  return device != nullptr ? device->info() : SoftDevice::description();
}

std::optional<std::string> RunContext::why_not(const Case& measured) {
  const DeviceInfo& device = device_info(measured[axis::device]);
  const Timer timer = measured[axis::timing];
  const Mode mode = measured[axis::mode];
  if (!device.supports(mode)) return fmt::format("{} has no mode {}", device.name, mode_names(mode));
  if (!device.timers.empty() && std::ranges::count(device.timers, timer, &TimerInfo::timer) == 0) {
    return fmt::format("{} has no timer {}; `readbench doctor` lists its timers", device.name,
                       timer_names(timer));
  }
  const bool pageable = measured[axis::host_memory] == HostMemory::pageable;
  if (!device.pins_memory && !pageable) return device.name + " has no runtime to pin or register memory with";
  if (needs_reused_target(mode) && !is_reused(measured[axis::dest]))
    return fmt::format("the mode {} holds the destination's address, so it needs --dest reused",
                       mode_names(mode));
  if (needs_pinned_target(mode) && pageable)
    return fmt::format("the mode {} needs --host-memory pinned or registered", mode_names(mode));
  return measured.benchmark->why_not(measured, device);
}

void RunContext::account(const TimeUse& use) {
  time_use_.sampling += use.sampling;
  time_use_.lost += use.lost;
  const bool calm = !is_contended(use) && !is_contended(time_use_);
  if (ranks_.least(calm ? 1 : 0) != 0) return;
  busy_host_ = true;
  warn(
      "the host is busy: other work took much of the measuring CPU. Samples that it interrupted were taken "
      "again or corrected where that was possible, but the times may still be too long; choose an idle CPU "
      "with --cpus");
}

void RunContext::note(const std::string& text) {
  if (notes_.insert(text).second) listener_.note(text);
}

void RunContext::warn(const std::string& text) {
  if (std::ranges::count(warnings_, text) != 0) return;
  warnings_.push_back(text);
  listener_.warn(text);
}

}  // namespace readbench
