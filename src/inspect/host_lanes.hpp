// Threads that take turns, such as PyTorch's main thread and the one that runs its backward pass. They are
// one lane: when one gets ahead, so do the others.
#pragma once

#include <span>
#include <vector>

#include "inspect/timeline.hpp"

namespace readbench::inspect {

// For each thread, the thread that stands for its lane. Threads share a lane if they launch kernels on one
// stream and are never in the runtime at once. `calls` are the timeline's, by their start.
std::vector<Id> lanes_of_threads(const Timeline& timeline, std::span<const Id> calls);

}  // namespace readbench::inspect
