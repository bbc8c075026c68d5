// Cuts noisy series into stretches of one level each, and learns the noise from the series themselves. A
// series is split where its two sides differ most, if that is by more than noise, and then so is each side
// (binary segmentation). Values are logarithms of times, oldest first.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace readbench {

// That noise alone passes one of `trend`'s tests, either way, anywhere in a fleet.
inline constexpr double false_trend_chance = 0.015;

struct Level {
  std::size_t begin = 0;
  std::size_t end = 0;
  double mean = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

struct LevelFit {
  std::vector<double> measured;
  std::vector<double> values;  // with each lone outlier replaced by a neighbour
  std::vector<Level> levels;   // each of two values or more, but for the first
  double variance = 0;         // of a mean of n neighbours, times n
  std::size_t degrees = 0;     // of freedom in that; none where the noise is unknown
  double reach = 0;            // how far noise could carry one value of any series
};

// Fills each fit from what it `measured`. The series of a group share their noise, unless one shows more.
using FitGroup = std::vector<LevelFit*>;
void fit_levels(std::span<const FitGroup> groups);

// By the position of the first value after it: how much of the squared error a step there would explain.
// It is negative for a step down.
std::vector<double> step_gains(std::span<const double> values);

double mean_of(std::span<const double> values);

}  // namespace readbench
