// What this host can measure, and the command that mends what it cannot. Nothing here changes a setting.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "dispatch/device.hpp"
#include "doctor/host_checks.hpp"
#include "host/facts.hpp"
#include "host/pcie_link.hpp"
#include "host/plan.hpp"

namespace readbench {

struct NodePlan {
  Plan plan;  // for --node with its number
  std::size_t bytes = 0;
  std::vector<std::string> accelerators;  // by bus address
};

struct DeviceCheck {
  DeviceInfo info;     // only its name, for one that is not available
  std::string reason;  // empty if it is
  std::optional<int> node;
  std::optional<PcieChain> link;
};

// What a topology file cannot tell.
struct LocalCheckup {
  HostFacts host;
  std::vector<HostCheck> checks;
  std::vector<std::string> kernels;  // that copy, and that this CPU can run
  std::string library_kernel;        // for large copies
  std::vector<DeviceCheck>
      devices;  // soft, then each back end's, or its first with the reason why there is none
};

struct Checkup {
  Plan plan;
  std::vector<NodePlan> nodes;
  std::optional<LocalCheckup> local;
};

// Of this machine, or of the one that the file describes.
Checkup check_up(const PlacementRequest& request, const std::optional<std::filesystem::path>& topology_file);

}  // namespace readbench
