// What every question is asked: a Scenario, where it came from, and how to measure it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/axes.hpp"
#include "harness/case.hpp"
#include "scenario/scenario.hpp"

namespace readbench {

struct Question {
  Scenario scenario;
  std::vector<std::string> assumed;  // what the user did not say, each as a phrase
  std::string label;                 // the preset, op or call site that it is, if any
  std::string origin;                // the same at more length
  Timing timing;

  // The scenario's own link rate, or else the card's. Empty on a real device, whose link is measured.
  [[nodiscard]] std::optional<LinkRate> link() const;

  // The benchmark's case for a scenario, on those axes that it has. It keeps the device even without that
  // axis, for its placement.
  [[nodiscard]] Case case_of(const Benchmark& benchmark, const Scenario& of) const;
  [[nodiscard]] Case case_of(const Benchmark& benchmark) const { return case_of(benchmark, scenario); }

  // A whole readback.
  [[nodiscard]] Case readback(const Scenario& of) const;
};

}  // namespace readbench
