// Measures cases together. Pinning, placement, memory and rows are added here, so no benchmark can forget
// them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "harness/result.hpp"
#include "harness/run_context.hpp"
#include "harness/sampler.hpp"

namespace readbench {

struct Effort {
  // For everything, from set-up to the rows. A warm-up and the fewest rounds are taken even if they overrun
  // it.
  Nanoseconds budget{};
  RoundLimits rounds;

  // Set-up and calibration take what they need, and the rounds still get half of the budget.
  bool unhurried = false;

  // Hears what a run costs, with its preparation and its check.
  std::function<void(Nanoseconds)> pace = [](Nanoseconds) {};
};

// Runs the cases in shuffled rounds on shared buffers, pinned by the first one's plan.
// Under --strict, a placement fault is a Failure.
std::vector<Result> measure(RunContext& context, std::span<const Case> cases, Effort effort);

}  // namespace readbench
