// Which figures are judged, and which way each is better.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/run.hpp"

namespace readbench {

// Times and latencies are better when lower; rates and speedups when higher. Empty for any other name.
std::optional<Better> better_direction(std::string_view measurement);

// The same, for the measurements that are judged unless the user chooses. In our runs and Google Benchmark's
// that is time(s) alone: the rest follow from it or are too noisy to gate on. The arm `all` is judged by
// its frames instead. A golden names its own.
std::optional<Better> judged_direction(const Run& run, std::string_view step, std::string_view measurement);

bool equal_ignoring_case(std::string_view a, std::string_view b);

struct ChosenMeasurement {
  std::string name;
  Better better = Better::lower;
};

struct FigureChoice {
  std::vector<ChosenMeasurement> measurements;     // none: those of judged_direction
  std::function<bool(const std::string&)> filter;  // of cases' names; none: all

  [[nodiscard]] bool has_case(std::string_view name) const { return !filter || filter(std::string(name)); }

  // Empty for a figure that is not chosen.
  [[nodiscard]] std::optional<Better> direction_of(const Run& run, std::string_view step,
                                                   std::string_view measurement) const;
};

}  // namespace readbench
