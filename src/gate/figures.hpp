// A run's rows gathered by case.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "gate/direction.hpp"
#include "results/run.hpp"

namespace readbench {

inline constexpr Names<Aggregate, 3> aggregate_names{"aggregate", {"median", "min", "max"}};

// One measurement of one case, over its repetitions. The views here point into the Run.
struct Figure {
  std::string_view name;
  std::vector<double> values;
  const Aggregates* aggregates = nullptr;  // where the file has no repetitions

  [[nodiscard]] Aggregate held() const {
    return aggregates == nullptr ? Aggregate::median : aggregates->held;
  }

  // Empty where the file holds only other aggregates.
  [[nodiscard]] std::optional<double> value(Aggregate aggregate) const;
};

struct CaseFigures {
  std::string_view name;
  std::vector<Figure> figures;

  // In any letter case, if no name is exactly this one.
  [[nodiscard]] const Figure* find(std::string_view measurement) const;
};

// Visits the cases in the order of their first rows. A case that failed is left out, whatever rows it has.
void for_each_case(const Run& run, const std::function<void(CaseFigures)>& visit);

// "file:line: step, measurement: cause" for each row of the run that gave no figure.
std::vector<std::string> describe_unusable(const Run& run);

// A value with its unit where that is seconds, and else to three digits.
std::string format_measurement(std::string_view measurement, double value);

// The case's name, and the measurement's unless that is its time.
std::string figure_title(const std::string& name, const std::string& measurement);

// A ratio of times in words: "2.1x faster", "1.06x slower" or "no change".
std::string format_change(double ratio);

// "a, b, c and 4 more"
std::string some_of(const std::set<std::string>& names);

// Always finite and above zero.
double ratio_from_log(double logarithm);

}  // namespace readbench
