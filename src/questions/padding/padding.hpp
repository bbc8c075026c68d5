// What does removing the padding win, and where should it be removed?
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "questions/answer.hpp"
#include "questions/padding/prediction.hpp"

namespace readbench {

struct PaddingOptions {
  Question question;
  std::optional<double> target_fps;
  double seconds = 10;
};

// How long the device may spend packing before its win is gone.
struct PackBudget {
  double over_baseline_seconds = 0;
  double over_rival_seconds = 0;
  std::size_t rival = 0;  // the best of the other arms
};

struct PaddingFinding {
  PaddingOptions options;
  RunFacts run_facts;
  std::vector<Arm> arms;  // the baseline first
  Predictions predictions;

  // The usual guess, by arm: the plain copy's time, scaled by the bytes that are moved.
  std::map<std::string, double> proportional_seconds;

  // The arm that delivers the plain tensor in the shortest frame. None can for undecoded block floats.
  std::optional<std::size_t> best;
  bool too_noisy = false;  // to say that nothing beats the baseline
  std::optional<PackBudget> budget;
  std::vector<std::string> meets_target;
};

PaddingFinding find_best_strategy(const PaddingOptions& options, std::vector<Arm> arms,
                                  Predictions predictions, RunFacts run_facts);

PaddingFinding ask(const PaddingOptions& options, RunContext& context, RunLog& log);
Answer answer_of(const PaddingFinding& finding);

}  // namespace readbench
