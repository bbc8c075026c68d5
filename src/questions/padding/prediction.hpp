// Predicts each strategy's time from workloads like the real one at other sizes, and never from the real one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "questions/arm_runner.hpp"

namespace readbench {

// Of each tensor that a prediction is made from.
inline constexpr std::size_t prediction_rounds = 2;

// Two workloads with the same layout and padding, neither of the same size: one smaller and one larger where
// that can be done, and both on one side for a large tensor or one near the size where the strip changes its
// stores.
std::vector<Workload> neighbours_of(const Workload& workload);

struct Predictions {
  std::map<std::string, double> seconds;  // by arm
  std::vector<Workload> fitted_on;
};

// Takes `portion` of the time that is left.
Predictions predict(const std::vector<Case>& cases, ArmRunner& runner, double portion);

}  // namespace readbench
