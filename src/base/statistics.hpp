// Medians, and 95% intervals for figures that come from shuffled rounds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace readbench {

// A figure and its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// Interpolates between neighbours. `values` must not be empty, here and below.
double quantile(std::vector<double> values, double fraction);
double median(std::span<const double> values);

// The position of the middle value; of two, the smaller.
std::size_t median_index(std::span<const double> values);

// The median of the values at the given positions.
double median_at(std::span<const double> values, std::span<const std::size_t> positions);

// Evaluates `statistic` on all the rounds, and then on rounds drawn with replacement for the interval.
// Whole rounds are drawn, so noise that hit every arm of a round cancels.
using Statistic = std::function<double(std::span<const std::size_t> rounds)>;
Estimate bootstrap(std::size_t rounds, const Statistic& statistic);

Estimate median_estimate(std::span<const double> values);

// median(baseline) / median(arm), from times of the same rounds.
Estimate paired_speedup(std::span<const double> baseline, std::span<const double> arm);

}  // namespace readbench
