// The flags that describe a workload, and the workload that they come to.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "inspect/trace_site.hpp"
#include "scenario/ops_profile.hpp"
#include "scenario/presets.hpp"
#include "scenario/scenario.hpp"
#include "scenario/workload_spec.hpp"

namespace readbench {

Flags workload_flags(const std::string& cores_help = "How many cores, in place of --grid");

// The row or the call site that --from chose. It is empty without that flag.
struct WorkloadSource {
  std::string name;    // as the file has it
  std::string phrase;  // op 17 (Conv2d), or site 1 (aten::to)
  std::optional<inspect::TraceSite> site;
};

struct ChosenWorkload {
  Scenario scenario;                  // with the runtime and the method that its source implies, on `soft`
  std::vector<std::string> assumed;   // what neither the source nor a flag said, each as a phrase
  const Preset* preset = nullptr;     // that it started from
  bool given = false;                 // by any flag
  std::vector<std::string> warnings;  // that hold on any device
  bool layout_assumed = false;        // --shape came without --layout, so it was taken as tiled
  WorkloadSource source;

  // Null if flags have made it another workload, to which the preset's link and target do not apply.
  [[nodiscard]] const Preset* unchanged_preset() const {
    return preset != nullptr && preset->workload == scenario.workload ? preset : nullptr;
  }
};

// Throws UsageError for flags that contradict each other, or a workload that cannot exist.
ChosenWorkload workload_from(const Arguments& arguments, bool cores_is_grid = true);

// The parts of that, for a command that takes many outputs of a profile. Each throws UsageError.
bool names_profile(const Arguments& arguments);
std::vector<ProfileOp> chosen_ops(const Arguments& arguments);

}  // namespace readbench
