// What the flags that every question takes come to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/workload_flags.hpp"
#include "host/ranks.hpp"
#include "questions/question.hpp"

namespace readbench {

// What a question measures: the user's program, or the limits that any program has.
enum class Measures { program, limits };

struct QuestionInput {
  Arguments arguments;
  ChosenWorkload chosen;
  Measures measures = Measures::program;

  // Those that --device names. Without it, a GPU's tensor goes to such a GPU if there is one. Throws
  // Unavailable.
  [[nodiscard]] std::vector<DeviceName> devices(const Ranks& ranks) const;

  // What `soft` adds for the device: the user's figures, or else a preset's link and a GPU's cost of a copy.
  [[nodiscard]] DeviceShare share() const;

  // Throws UsageError.
  [[nodiscard]] Question on(const DeviceName& device) const;

  // The user's, or else that of a preset on `soft`.
  [[nodiscard]] std::optional<double> target_fps(const DeviceName& device) const;
};

// Throws UsageError.
QuestionInput question_input(const Arguments& arguments, Measures measures, bool cores_is_grid = true);

}  // namespace readbench
