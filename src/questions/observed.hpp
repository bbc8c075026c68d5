// Holds the user's own figure against what was measured.
#pragma once

#include <string>
#include <vector>

namespace readbench {

// Times this close count as the same figure, since separate processes differ by about as much.
inline constexpr double reproduces_within = 1.25;

// The larger time over the smaller.
double mismatch(double measured, double observed);

struct StageTime {
  std::string name;
  double seconds = 0;
};

struct Explanation {
  std::vector<std::string> stages;  // that together come to the figure; empty if no choice of them does
  double unexplained_seconds = 0;   // beyond all the stages together
  std::string text;
};

Explanation explain_observed(double observed_seconds, const std::vector<StageTime>& stages);

}  // namespace readbench
