#include "results/step_rows.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/error.hpp"

namespace readbench {

Timestamp timestamp_now() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

std::string format_timestamp(Timestamp time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S+0000", &fields)};
}

std::optional<double> StepRows::find(std::string_view name) const {
  const auto found = std::ranges::find(measurements, name, &Measurement::name);
  return found == measurements.end() ? std::nullopt : std::optional(found->value);
}

double StepRows::at(std::string_view name) const {
  if (const auto value = find(name)) return *value;
  throw Failure(step + " has no figure for " + std::string(name));
}

void gather_targeted(const StepRows& record, TargetedValues& values) {
  for (const auto& [name, value, target] : record.measurements) {
    if (target) values[{record.step, name, *target}].push_back(value);
  }
}

}  // namespace readbench
