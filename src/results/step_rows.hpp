// What a run measured, in the terms of the two CSV files (docs/results.md).
#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace readbench {

// The version of our result files and of the JSON on stdout.
inline constexpr int result_format = 1;

using Timestamp = std::chrono::sys_seconds;

Timestamp timestamp_now();

// 2024-07-12T05:01:45+0000
std::string format_timestamp(Timestamp time);

struct Measurement {
  std::string name;
  double value = 0;
  std::optional<double> target;  // a minimum
};

// One repetition of one case: a group of rows in the measurement file.
struct StepRows {
  std::string step;
  std::size_t iteration = 0;
  Timestamp start{};
  Timestamp end{};
  std::optional<std::size_t> warm_up_iterations;
  std::vector<Measurement> measurements;

  template <class Number>
  void add(std::string name, Number value) {
    measurements.push_back({std::move(name), static_cast<double>(value), {}});
  }

  // An unknown figure has no row.
  template <class Number>
  void add(std::string name, const std::optional<Number>& value) {
    if (value) add(std::move(name), *value);
  }

  [[nodiscard]] std::optional<double> find(std::string_view name) const;

  // Throws Failure for a figure that is missing.
  [[nodiscard]] double at(std::string_view name) const;
};

// The values that carry a target, by step, measurement and target. The names point into the StepRows.
using TargetedValues = std::map<std::tuple<std::string_view, std::string_view, double>, std::vector<double>>;
void gather_targeted(const StepRows& record, TargetedValues& values);

// The one row of the run file.
struct RunInfo {
  Timestamp start{};
  Timestamp end{};
  std::string run_type = "microbenchmark";
  std::string model = "readbench";
  std::string config_params;  // a JSON object
  std::string precision;
};

}  // namespace readbench
