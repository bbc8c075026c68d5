// A targets file: bounds on figures, or on the ratio of two cases' figures (docs/gate.md, "check").
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "results/input.hpp"
#include "results/run.hpp"

namespace readbench {

struct TargetRow {
  std::string step;  // * stands for any text
  std::string measurement;
  std::optional<double> min;
  std::optional<double> max;
  std::string relative_to;             // the case whose figure divides this one's, if any
  std::optional<Aggregate> aggregate;  // of the repetitions; else their median, or what stands for it
};

// Throws UsageError with the line for any row that is not a target, since skipping one would open the gate.
std::vector<TargetRow> parse_targets(const Input& input);

// Each judged figure of `run`, with the fraction `slack` to spare. Throws UsageError if it has none.
std::vector<TargetRow> targets_from(const Run& run, double slack);

// The same as a file, with 10% to spare.
std::string first_targets_csv(const Run& run);

}  // namespace readbench
