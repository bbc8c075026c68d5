// What ttnn.to_torch does after its read, as of ttnn 0.81: the same buffers, and loops that work the same
// way. scripts/verdict-accuracy.py holds their time against ttnn's own.
#pragma once

#include "readback/pass_plan.hpp"

namespace readbench {

PassPlan ttnn_passes(const Workload& workload, const ReadSteps& steps);

}  // namespace readbench
