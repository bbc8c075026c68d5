// The arms of `diagnose`: the baseline, its control, each fix that applies, and all of them together.
#pragma once

#include <string>
#include <vector>

#include "questions/inquiry.hpp"

namespace readbench {

struct FixArm {
  Case measured;
  std::string cause;
  std::string advice;  // completes "... makes this readback faster"
};

// Each changes one thing. Those that the device or the type rules out are recorded as skipped.
std::vector<FixArm> single_fixes(const Question& question, Inquiry& inquiry);

// The arm `all`. A fix that is lost in the baseline's time can matter once the others are in, so each is
// tried in their company, in a short measurement of its own.
Case combined_fixes(const Case& baseline, const std::vector<FixArm>& fixes, Inquiry& inquiry);

// The axes on which an arm differs from the baseline, for people.
std::string changes_text(const Arm& arm, const Case& baseline);

}  // namespace readbench
