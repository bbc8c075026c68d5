#include "doctor/checkup.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "dispatch/backends/loader.hpp"
#include "dispatch/soft_device.hpp"
#include "kernels/kernels.hpp"

namespace readbench {
namespace {

std::vector<NodePlan> plan_nodes(const Topology& topology) {
  std::vector<NodePlan> plans;
  for (const auto& node : topology.nodes) {
    auto& own = plans.emplace_back(NodePlan{make_plan(topology, {.node = node.id}), node.bytes});
    for (const auto& device : topology.pci_devices) {
      if (device.accelerator && device.node == node.id) own.accelerators.push_back(device.bus_address);
    }
  }
  return plans;
}

std::vector<DeviceCheck> check_devices(const Topology& topology) {
  std::vector<DeviceCheck> checks{{SoftDevice::description()}};
  for (const auto& backend : backend_names()) {
    for (std::size_t index = 0, count = 1; index < count; ++index) {
      DeviceCheck& check = checks.emplace_back(DeviceCheck{{.name = fmt::format("{}:{}", backend, index)}});
      try {
        count = count_devices(backend);
        check.info = open_real_device(backend, index)->info();
        check.node = topology.node_of_device(check.info.bus_address);
        check.link = pcie_chain(check.info.bus_address);
      } catch (const Error& error) {
        check.reason = error.what();
        for (const auto& hint : error.hints()) check.reason += "; " + hint;
      }
    }
  }
  return checks;
}

LocalCheckup check_locally(const Topology& topology, const Plan& plan) {
  LocalCheckup local{.host = host_facts(),
                     .checks = check_host(plan),
                     .library_kernel = std::string(library_rule(cpu_kind()).name),
                     .devices = check_devices(topology)};
  for (const auto& kernel : usable_kernels(Role::copy)) local.kernels.emplace_back(kernel.name);
  return local;
}

}  // namespace

Checkup check_up(const PlacementRequest& request, const std::optional<std::filesystem::path>& topology_file) {
  const Topology topology = topology_file ? read_topology(*topology_file) : local_topology(true);
  Checkup checkup{make_plan(topology, request), plan_nodes(topology)};
  if (!topology_file) checkup.local = check_locally(topology, checkup.plan);
  return checkup;
}

}  // namespace readbench
