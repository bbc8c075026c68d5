// Names of cases that are short enough to read, such as padding/readback/arm:baseline.
#pragma once

#include <span>

#include "results/run.hpp"

namespace readbench {

// For each long name in `runs`, the name without the axes that all cases of its benchmark and arm share. No
// two cases get the same one.
TextMap short_names(std::span<const Run> runs);

}  // namespace readbench
