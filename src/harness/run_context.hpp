// What lasts from one measurement to the next: the settings, the machine, open devices and calibrations.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/stopwatch.hpp"
#include "dispatch/device.hpp"
#include "harness/axes.hpp"
#include "harness/axis_use.hpp"
#include "host/plan.hpp"
#include "host/ranks.hpp"
#include "kernels/kernels.hpp"

namespace readbench {

class TracePass;

struct Settings {
  PlacementRequest placement;
  DeviceShare share;
  std::uint64_t seed = 1;
  bool strict = false;
  bool pss_sampler = false;
};

struct Listener {
  std::function<void(std::string_view)> warn = [](std::string_view) {};
  std::function<void(std::string_view what, double fraction)> progress = [](std::string_view, double) {};
  std::function<void(std::string_view)> note = [](std::string_view) {};
};

struct TimeUse {
  Nanoseconds sampling{};
  Nanoseconds lost{};  // of the sampling, to other processes
};

class RunContext {
 public:
  // Throws Unavailable for a CPU or node that the process may not use. Ranks that were given the same CPUs
  // divide them here, so every rank must make its RunContext at the same point.
  RunContext(Settings settings, Ranks& ranks, Listener listener = {});

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Ranks& ranks() const { return ranks_; }
  [[nodiscard]] const Topology& topology() const { return topology_; }

  // The mask that the process was started with.
  [[nodiscard]] const std::vector<int>& launch_cpus() const { return launch_cpus_; }

  // Follows the case's device, cpu and source-node.
  Plan plan_for(const Case& measured);

  // Opens the device on first use, and throws Unavailable. Null for `soft`, which has no runtime: each
  // measurement makes its own.
  Device* runtime_device(const DeviceName& name);
  const DeviceInfo& device_info(const DeviceName& name);

  // Why the case's device has no such case, if so.
  std::optional<std::string> why_not(const Case& measured);

  // Each text is passed on and kept once.
  void warn(const std::string& text);
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  // For what the user should know, and that spoils no figure. Each text is passed on once.
  void note(const std::string& text);

  // `fraction` is of one measurement.
  void progress(std::string_view what, double fraction) const {
    listener_.progress(what, whole_progress ? whole_progress() : fraction);
  }

  // If set, the fraction of a whole question that is done, which is shown instead.
  std::function<double()> whole_progress;

  // Adds one measurement's account. Warns once others have taken much of the measuring threads' CPUs. Every
  // rank must call it.
  void account(const TimeUse& use);
  [[nodiscard]] bool busy_host() const { return busy_host_; }

  // What `auto` chose, by the kind of case that it was raced on.
  std::map<std::string, Kernel> calibrated;

  AxisUse axis_use;

  // Null unless a trace was asked for.
  TracePass* trace = nullptr;

 private:
  void divide_cpus();

  Settings settings_;
  Ranks& ranks_;
  Listener listener_;
  std::vector<int> launch_cpus_;
  Topology topology_;
  std::map<std::string, std::unique_ptr<Device>> devices_;
  std::map<std::string, std::optional<int>> device_nodes_;
  std::vector<std::string> warnings_;
  std::set<std::string> notes_;
  TimeUse time_use_;
  bool busy_host_ = false;
};

}  // namespace readbench
