// What measuring one case gives.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/case.hpp"
#include "results/step_rows.hpp"

namespace readbench {

struct Result {
  Case measured;
  StepRows record;
  std::vector<double> seconds;                // by round; with several ranks, the slowest one's
  std::map<std::string, std::string> facts;   // what was really used
  std::vector<std::string> placement_faults;  // empty when all of the placement was verified
};

}  // namespace readbench
