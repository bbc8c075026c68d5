// Prints a comparison, and says how its verdicts were reached.
#pragma once

#include "analysis/compare.hpp"
#include "cli/results/listing.hpp"

namespace readbench {

void print_comparison(Comparison comparison, Form form);

}  // namespace readbench
