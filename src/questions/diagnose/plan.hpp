// What `diagnose` measures: the baseline, its control, each fix that applies, and the fixes together.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "advice/fixes.hpp"
#include "questions/arm_runner.hpp"

namespace readbench {

struct PlannedFix {
  const Fix* fix = nullptr;
  Scenario after;
  Advice advice;
  Case measured;

  [[nodiscard]] std::string name() const { return std::string(fix->name); }
};

struct DiagnosePlan {
  Case baseline;
  std::vector<PlannedFix> fixes;  // each made alone

  // The advice followed to its end: each is made on top of those before it.
  std::vector<PlannedFix> chain;

  // The places in cases() of the fixes that the best one left far behind in their trial.
  std::vector<std::size_t> losers;

  std::vector<std::pair<Case, std::string>> skipped;  // with the reason
  std::vector<std::string> need_device;               // those of them that only a GPU can measure

  // The baseline first, then its control and the fixes, and last the chain if it is more than one of those.
  [[nodiscard]] std::vector<Case> cases() const;
};

DiagnosePlan plan_diagnose(const Question& question, const Trials& trials);

}  // namespace readbench
