// The flags of the commands that measure, and what they come to.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/workload_flags.hpp"
#include "harness/run_context.hpp"
#include "scenario/presets.hpp"

namespace readbench {

Flags baseline_flags();
Flags transfer_flags();
Flags share_flags();
Flags placement_flags();
Flags method_flags();
Flags output_flags();

// The axes that flags set, other than the workload and the device.
Case choices_from(const Arguments& arguments);

PlacementWish placement_from(const Arguments& arguments);
Settings settings_from(const Arguments& arguments, const Preset* preset);

// The devices that a name stands for: `cuda:all` is each in turn, and `cuda` is this rank's. Throws
// Unavailable.
std::vector<DeviceName> devices_named(const std::string& text, const Ranks& ranks);

}  // namespace readbench
