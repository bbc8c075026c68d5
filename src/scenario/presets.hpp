// Named workloads, and what is known about how they are read.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenario/workload.hpp"

namespace readbench {

struct Preset {
  std::string name;
  std::string origin;  // its source, or that it is an example
  Workload workload;
  std::optional<double> link_rate;  // bytes a second
  std::optional<double> target_fps;

  [[nodiscard]] bool is_example() const { return origin.starts_with("an example"); }
};

// The first is the default.
const std::vector<Preset>& presets();

// Throws UsageError, which lists the presets and then gives `other_way`.
const Preset& find_preset(std::string_view name, const std::string& other_way);

}  // namespace readbench
