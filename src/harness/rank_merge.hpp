// Makes one result of every rank's.
#pragma once

#include "harness/rows.hpp"
#include "host/ranks.hpp"

namespace readbench {

// Every rank calls this, after add_placement_rows, and each ends up with the same times and faults. A round
// takes as long as its slowest rank, and a placement row gives the worst rank's figure.
void merge_ranks(Result& result, const Observation& seen, Ranks& ranks);

}  // namespace readbench
