// Where in the user's code each call was made, and what the host did afterwards.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/timeline.hpp"

namespace readbench::inspect {

// Names, of which any may be empty.
struct Surroundings {
  Id operation = 0;   // the outermost of the operators that called each other: the one that the user wrote
  Id function = 0;    // the innermost
  Id annotation = 0;  // the innermost
};

// One for each of the timeline's readbacks.
std::vector<Surroundings> surroundings_of_readbacks(const Timeline& timeline);

// train.py:42, from a frame as PyTorch names it: "train.py(42): step". Empty for any other name.
std::string location_in_frame(std::string_view frame);

// A stretch of a thread in which the device waited for it after one of a site's reads.
struct HostGap {
  Id site = 0;
  Id thread = 0;
  Interval time;
};

// For each site, the name of the innermost scope that fills over half of its gaps, or 0.
std::vector<Id> host_work_in(const Timeline& timeline, std::vector<HostGap> gaps, std::size_t sites);

}  // namespace readbench::inspect
