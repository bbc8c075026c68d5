// The Scenario that a source and the user's flags come to. The flags override the source, and what neither
// says is assumed and listed. Each function throws UsageError for a flag that does not fit the workload, and
// for a workload that cannot exist.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenario/scenario.hpp"
#include "scenario/workload_spec.hpp"

namespace readbench {

// For --shape or --blocks alone.
SourcedScenario from_flags(const WorkloadSpec& flags);

SourcedScenario from_preset(const Workload& preset, const WorkloadSpec& flags);

// For a source that knows the runtime and the method too, as a trace does.
SourcedScenario from_scenario(SourcedScenario source, const WorkloadSpec& flags);

enum class Framework { ttnn, torch, other };

// A tensor as a text or a row of a profile gives it.
struct SourceTensor {
  WorkloadSpec says;
  Framework framework = Framework::ttnn;
  std::vector<std::string> assumed;  // where what it says may not be the whole truth
  Card usual_card = Card::wormhole;
  std::string why_no_shard;  // a clause, if it is known
};

// Neither the shape nor a sharded tensor's shard is ever assumed. `source_name` is the subject of the
// message that asks for them, such as "the text".
SourcedScenario from_tensor(const SourceTensor& source, const WorkloadSpec& flags,
                            std::string_view source_name);

}  // namespace readbench
