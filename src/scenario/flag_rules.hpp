// Which flags fit which workload.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenario/workload_spec.hpp"

namespace readbench {

// Throws UsageError for a flag that describes what this workload does not have.
void check_flags_fit(const Workload& workload, const WorkloadSpec& flags);

// One that does no harm, but changes nothing.
struct IdleFlag {
  std::string_view flag;
  std::string_view applies_to;
};

std::vector<IdleFlag> idle_flags(const Workload& workload, const WorkloadSpec& flags);

// A warning, where the padding of pages multiplies the bytes so much that the shape is likely not what was
// meant.
std::optional<std::string> page_padding_warning(const Workload& workload);

}  // namespace readbench
