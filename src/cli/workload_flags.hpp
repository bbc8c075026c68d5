// The flags that describe a workload, and the workload that they come to.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "scenario/ops_profile.hpp"
#include "scenario/presets.hpp"
#include "scenario/workload_spec.hpp"

namespace readbench {

Flags workload_flags(const std::string& cores_help = "How many cores, in place of --grid");

// The row or the call site that --from chose. It is empty without that flag.
struct WorkloadSource {
  std::string name;  // as the file has it
  std::optional<std::size_t> op;
  std::string phrase;  // op 17 (Conv2d), or site 1 (aten::to)
  std::string caveat;  // for a site: why a faster copy would give little back, if so
};

struct ChosenWorkload {
  Workload workload;
  const Preset* preset = nullptr;     // that it started from
  bool given = false;                 // by any flag
  std::vector<std::string> assumed;   // what the text or the file did not say, each as a phrase
  std::vector<std::string> warnings;  // that hold on any device
  bool layout_assumed = false;        // --shape came without --layout, so it was taken as tiled
  Arguments implied;  // other flags that the source stands for, such as --to; the user's own come first
  WorkloadSource source;
};

// Throws UsageError for flags that contradict each other, or a workload that cannot exist.
ChosenWorkload workload_from(const Arguments& arguments, bool cores_is_grid = true);

// The parts of that, for a command that takes every op of a profile. Each throws UsageError.
WorkloadSpec workload_spec_from(const Arguments& arguments);
bool names_profile(const Arguments& arguments);
std::vector<ProfileOp> profile_from(const Arguments& arguments, std::vector<std::string>& warnings);

}  // namespace readbench
