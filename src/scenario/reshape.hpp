// The same useful bytes, laid out another way on the device.
#pragma once

#include <optional>

#include "scenario/workload.hpp"

namespace readbench {

// A narrow row-major tensor, reshaped so that its rows are pages which the link carries at its full rate.
// Empty for any other, and where no reshape would at least double the page.
std::optional<Workload> in_larger_pages(const Workload& workload);

}  // namespace readbench
