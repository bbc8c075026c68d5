// What is read back, from what, and how. Every source gives a Scenario, and a fix maps one to another.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "scenario/read_method.hpp"
#include "scenario/runtime.hpp"
#include "scenario/workload.hpp"

namespace readbench {

// soft, or a back end and an index. It is cuda:0 as a flag, and cuda-0 in a case's name.
struct DeviceName {
  std::string backend = "soft";
  std::size_t index = 0;

  bool operator==(const DeviceName&) const = default;

  [[nodiscard]] bool soft() const { return backend == "soft"; }
  [[nodiscard]] std::string text(char separator = ':') const {
    return soft() ? backend : backend + separator + std::to_string(index);
  }
};

// The device's share of a readback, which `soft` cannot measure and the user may know.
struct DeviceShare {
  std::optional<double> link_rate;  // bytes a second
  std::optional<double> command_seconds;

  bool operator==(const DeviceShare&) const = default;

  [[nodiscard]] double seconds(double bytes, double commands) const {
    return (link_rate ? bytes / *link_rate : 0) + commands * command_seconds.value_or(0);
  }
};

struct Scenario {
  Workload workload;

  Runtime runtime = Runtime::tt_metal;  // whose calls the program makes
  DeviceName device;                    // that measures it
  DeviceShare share;

  ReadMethod method;

  bool operator==(const Scenario&) const = default;

  // Whether the values change their type on the host.
  [[nodiscard]] bool converts() const {
    return method.to != HostType::unchanged &&
           workload.dtype != (method.to == HostType::f32 ? Dtype::f32 : Dtype::bf16);
  }
};

// A Scenario as a source gives it.
struct SourcedScenario {
  Scenario scenario;
  std::vector<std::string> assumed;  // what the source did not say, each as a phrase
};

}  // namespace readbench
