// The same useful bytes, laid out another way on the device.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "scenario/workload.hpp"

namespace readbench {

// A narrow row-major tensor, reshaped so that its rows are pages which the link carries at its full rate.
// Empty for any other, and where no reshape would at least double the page.
std::optional<Workload> in_larger_pages(const Workload& workload);

// Why the workload cannot be spread over that many cores, or a dense one over that many reads, if so.
std::optional<std::string> why_not_on_cores(const Workload& workload, std::size_t cores);

// Its shards are then the least that cover it, and some cores may hold none. Throws UsageError with that
// reason.
Workload on_cores(Workload workload, std::size_t cores);

}  // namespace readbench
