// The flags of the commands that measure, and what they come to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/workload_flags.hpp"
#include "harness/run_context.hpp"
#include "scenario/method_spec.hpp"
#include "scenario/presets.hpp"

namespace readbench {

// Headings in --help.
inline constexpr const char* workload_group = "What is read";
inline constexpr const char* measuring_group = "Where and how to measure";
inline constexpr const char* output_group = "Output";

Flags method_flags();  // how the user reads today
Flags share_flags();
Flags placement_flags();
Flags measuring_flags();  // placement_flags() among them
Flags output_flags();

// Each throws UsageError.
MethodSpec method_spec_from(const Arguments& arguments);
Timing timing_from(const Arguments& arguments);
PlacementRequest placement_from(const Arguments& arguments);

// The link is the preset's, unless the user gives one.
DeviceShare share_from(const Arguments& arguments, const Preset* preset);
Settings settings_from(const Arguments& arguments, const DeviceShare& share);

// What was typed for those two, by the axis that each flag is named for.
AxisChoices method_choices(const Arguments& arguments);

// The devices that a name stands for: `cuda:all` is each in turn, and `cuda` is this rank's. Throws
// Unavailable.
std::vector<DeviceName> devices_named(const std::string& text, const Ranks& ranks);

}  // namespace readbench
