// The user's own figure, and which measured times come near it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace readbench {

// A time, or a rate of moved bytes.
struct Observed {
  double value = 0;
  bool is_rate = false;

  [[nodiscard]] double seconds(std::size_t bytes) const {
    return is_rate ? static_cast<double>(bytes) / value : value;
  }
};

// Times this close count as the same figure, since separate processes differ by about as much.
inline constexpr double reproduces_within = 1.25;

// The larger time over the smaller.
inline double mismatch(double measured, double observed) {
  return std::max(measured / observed, observed / measured);
}

// A part of a frame: one of the host's stages, the wait for the link, or what is left of the user's figure.
struct StageTime {
  std::string name;   // as the JSON has it
  std::string words;  // for people
  double seconds = 0;
};

// The stages whose sum is nearest to the figure. Empty if no choice of them reproduces it.
std::vector<StageTime> stages_explaining(double observed_seconds, std::vector<StageTime> stages);

}  // namespace readbench
