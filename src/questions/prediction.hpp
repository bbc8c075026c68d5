// Predicts each strategy's time from workloads like the real one at other sizes, and never from the real one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "questions/inquiry.hpp"

namespace readbench {

// Two workloads with the same layout and padding, neither of the same size: one smaller and one larger where
// that can be done, and both on one side for a large tensor or one near large_strip_bytes.
std::vector<Workload> neighbours_of(const Workload& workload);

struct Predictions {
  std::map<std::string, double> seconds;  // by arm
  std::vector<Workload> fitted_on;
};

Predictions predict(const std::vector<Case>& cases, Inquiry& inquiry, double share);

}  // namespace readbench
