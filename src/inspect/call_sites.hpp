// Where in the user's code each call was made.
#pragma once

#include <vector>

#include "inspect/timeline.hpp"

namespace readbench::programs {

// Names, of which any may be empty.
struct Surroundings {
  Id operation = 0;   // the outermost of the operators that called each other: the one that the user wrote
  Id function = 0;    // the innermost
  Id annotation = 0;  // the innermost
};

// One for each of the timeline's readbacks.
std::vector<Surroundings> surroundings_of_readbacks(const Timeline& timeline);

}  // namespace readbench::programs
