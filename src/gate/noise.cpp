#include "gate/noise.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace readbench {
namespace {

struct Trimmed {
  double mean = 0;
  double squares = 0;  // about their own mean, with the outer values moved in to the last ones kept
  std::size_t kept = 0;
};

Trimmed trim_ends(std::vector<double> values) {
  std::ranges::sort(values);
  const auto cut = static_cast<std::ptrdiff_t>(values.size() / 5);
  const auto first = values.begin() + cut;
  const auto last = values.end() - cut;
  Trimmed trimmed{.kept = static_cast<std::size_t>(last - first)};
  trimmed.mean = std::accumulate(first, last, 0.0) / static_cast<double>(trimmed.kept);
  std::fill(values.begin(), first, *first);
  std::fill(last, values.end(), *(last - 1));
  const double centre =
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (const double value : values) trimmed.squares += (value - centre) * (value - centre);
  return trimmed;
}

}  // namespace

double trimmed_mean(std::vector<double> values) { return trim_ends(std::move(values)).mean; }

Estimate Intervals::paired(std::vector<double> differences) {
  const auto [mean, squares, kept] = trim_ends(std::move(differences));
  return around(mean, squares, kept - 1, 1 / static_cast<double>(kept));
}

Estimate Intervals::unpaired(std::vector<double> before, std::vector<double> after) {
  const auto a = trim_ends(std::move(before));
  const auto b = trim_ends(std::move(after));
  return around(b.mean - a.mean, a.squares + b.squares, a.kept + b.kept - 2,
                1 / static_cast<double>(a.kept) + 1 / static_cast<double>(b.kept));
}

double Intervals::t_for(std::size_t degrees) {
  const auto [known, is_new] = t_by_degrees_.try_emplace(degrees);
  if (is_new) known->second = student_t(known->first, chance_);
  return known->second;
}

Estimate Intervals::around(double value, double squares, std::size_t degrees, double weight) {
  double reach = std::numeric_limits<double>::infinity();
  if (degrees > 0) reach = t_for(degrees) * std::sqrt(squares / static_cast<double>(degrees) * weight);
  return {value, value - reach, value + reach};
}

}  // namespace readbench
