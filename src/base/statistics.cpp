#include "base/statistics.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace readbench {

double quantile(std::vector<double> values, double fraction) {
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  const double above = *std::min_element(below + 1, values.end());
  return *below + (above - *below) * (position - static_cast<double>(below - values.begin()));
}

double median(std::span<const double> values) { return quantile({values.begin(), values.end()}, 0.5); }

std::size_t median_index(std::span<const double> values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return values[i]; });
  return order[(order.size() - 1) / 2];
}

double median_at(std::span<const double> values, std::span<const std::size_t> positions) {
  std::vector<double> chosen;
  chosen.reserve(positions.size());
  for (const auto position : positions) chosen.push_back(values[position]);
  return quantile(std::move(chosen), 0.5);
}

Estimate bootstrap(std::size_t rounds, const Statistic& statistic) {
  std::vector<std::size_t> drawn(rounds);
  std::iota(drawn.begin(), drawn.end(), 0);
  const double value = statistic(drawn);

  // The seed is fixed, so the same samples always give the same interval.
  std::mt19937_64 random(rounds);
  std::vector<double> values(1000);
  for (double& resampled : values) {
    for (auto& round : drawn) round = random() % rounds;
    resampled = statistic(drawn);
  }
  Estimate estimate{value, std::min(value, quantile(values, 0.025)),
                    std::max(value, quantile(values, 0.975))};

  // Resampling a handful of rounds is overconfident. The range of n single rounds holds the median with a
  // probability of 1 - 2^(1-n) whatever the noise, which is 97% at six.
  constexpr std::size_t few_rounds = 10;
  for (std::size_t round = 0; rounds < few_rounds && round < rounds; ++round) {
    const double single = statistic({&round, 1});
    estimate.low = std::min(estimate.low, single);
    estimate.high = std::max(estimate.high, single);
  }
  return estimate;
}

Estimate median_estimate(std::span<const double> values) {
  return bootstrap(values.size(), [&](auto rounds) { return median_at(values, rounds); });
}

Estimate paired_speedup(std::span<const double> baseline, std::span<const double> arm) {
  const Estimate paired = bootstrap(std::min(baseline.size(), arm.size()), [&](auto rounds) {
    return median_at(baseline, rounds) / median_at(arm, rounds);
  });
  // An arm that stopped early has fewer rounds, and its gain must still agree with the two times beside it.
  const double value = median(baseline) / median(arm);
  return {value, std::min(paired.low, value), std::max(paired.high, value)};
}

}  // namespace readbench
