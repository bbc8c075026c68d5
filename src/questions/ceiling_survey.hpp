// The parts of `ceiling` after its kernels. Each measures with a share of the time that is left, and adds its
// table and its JSON to the answer.
#pragma once

#include <string>
#include <vector>

#include "questions/ceiling_conditions.hpp"
#include "questions/inquiry.hpp"

namespace readbench {

class CeilingSurvey {
 public:
  CeilingSurvey(const Question& question, Inquiry& inquiry, const Case& reference, Answer& answer)
      : question_(question), inquiry_(inquiry), reference_(reference), answer_(answer) {}

  void conditions(double share);
  void numa(const std::vector<std::vector<Case>>& groups, double share);
  void link();

  [[nodiscard]] const std::vector<Arm>& arms() const { return arms_; }

 private:
  std::vector<Arm> measure_part(const std::vector<Case>& cases, double share, const std::string& part);
  void explain_observed(const std::vector<Condition>& conditions, const std::vector<Arm>& arms);

  const Question& question_;
  Inquiry& inquiry_;
  const Case& reference_;
  Answer& answer_;
  std::vector<Arm> arms_;
};

}  // namespace readbench
