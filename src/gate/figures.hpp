// A run's rows gathered by case.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gate/direction.hpp"
#include "results/run.hpp"

namespace readbench {

// One measurement of one case, over its repetitions. The views here point into the Run.
struct Figure {
  std::string_view name;
  std::vector<double> values;
  std::optional<double> uncertainty;  // see Run::uncertainties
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

// A ratio of times in words: "2.1x faster", "1.06x slower" or "no change".
std::string format_change(double ratio);

// Always finite and above zero.
double ratio_from_log(double logarithm);

}  // namespace readbench
