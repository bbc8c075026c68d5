// Workloads as text.
#pragma once

#include <string>
#include <string_view>

#include "scenario/workload.hpp"

namespace readbench {

// Its preset's name, or else in full: 4096x32-bf16-row-a32-height-64x64, 1620x1920-u8-dense-p2048-r4 or
// blocks-256x32768. The first form goes on with whatever is off its default:
// -s160x48-column-t1x32-wormhole-l1-m1x8-along_none_3.
std::string workload_name(const Workload& workload);

// Throws UsageError.
Workload parse_workload(std::string_view name);

// The flags that give this workload to any command. They need no quoting in a shell.
std::string flags_of(const Workload& workload);

// For people: 1x1x337920x1 bf16, tiled, height-sharded on 64 cores.
std::string describe(const Workload& workload);

}  // namespace readbench
