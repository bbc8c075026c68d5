// The time without a kernel that follows each readback. It is a fact about the trace, and no gain.
#pragma once

#include <vector>

#include "inspect/program_graph.hpp"
#include "inspect/timeline.hpp"

namespace readbench::inspect {

struct IdleTime {
  // From the end of the copy, or of any kernel still running, to the next kernel or read. No instant belongs
  // to two reads on one device, and a read that nobody waits for has none.
  Interval time;
  Time unlaunched = 0;  // the first part of it, in which the host had not yet launched that kernel
  bool queued = false;  // the kernel was launched before the read, so the read did not drain the queue
};

// One for each of the timeline's readbacks.
std::vector<IdleTime> idle_after_readbacks(const Timeline& timeline, const ProgramGraph& graph);

}  // namespace readbench::inspect
