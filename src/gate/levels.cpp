#include "gate/levels.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "base/statistics.hpp"
#include "base/units.hpp"
#include "gate/change.hpp"

namespace readbench {
namespace {

constexpr double least_deviation = 0.002;  // so that a series without noise has some
constexpr double outlier_moves = 3;        // in usual moves from one value to the next
constexpr double most_correlation = 0.7;

// The position of the best step that leaves two values after it and `least` before; 0 if there is no room.
std::size_t best_step(const std::vector<double>& gains, std::size_t least) {
  if (gains.size() < least + 2) return 0;
  const auto size = [](double gain) { return std::abs(gain); };
  const auto allowed = std::span(gains).first(gains.size() - 1).subspan(least);
  return least + (std::ranges::max_element(allowed, {}, size) - allowed.begin());
}

// The sizes of the moves between values `lag` apart, less their median so that a drift is not noise. Those
// across the position `step` are left out.
std::vector<double> moves_of(std::span<const double> values, std::size_t lag, std::size_t step) {
  std::vector<double> moves;
  for (auto i = lag; i < values.size(); ++i) {
    if (i < step || i - lag >= step) moves.push_back(values[i] - values[i - lag]);
  }
  if (moves.size() < 2) return {};
  const double drift = median(moves);
  for (double& move : moves) move = std::abs(move - drift);
  return moves;
}

// Two thirds of a normal distribution lie within about one deviation.
double usual_move(const std::vector<double>& moves) {
  return std::max(least_deviation, moves.empty() ? 0 : quantile(moves, 2.0 / 3));
}

// How far `value` lies beyond both `a` and `b`.
double stray_of(double value, double a, double b) {
  return value - std::clamp(value, std::min(a, b), std::max(a, b));
}

void replace_outliers(LevelFit& fit, double limit) {
  auto& values = fit.values = fit.measured;
  if (values.size() < 4) return;
  const auto last = values.size() - 1;
  for (std::size_t i = 1; i < last; ++i) {
    if (const double stray = stray_of(values[i], values[i - 1], values[i + 1]); std::abs(stray) > limit)
      values[i] -= stray;
  }
  // An end has one neighbour, and may go on as that one went.
  const auto replace_end = [&](double& value, double next, double further) {
    if (std::abs(stray_of(value, next, 2 * next - further)) > limit) value = next;
  };
  replace_end(values[0], values[1], values[2]);
  replace_end(values[last], values[last - 1], values[last - 2]);
}

struct Squares {
  double sum = 0;
  std::size_t count = 0;

  [[nodiscard]] double variance() const {
    return std::max(least_deviation * least_deviation, count == 0 ? 0 : ratio_of(sum, 2 * count));
  }
};

// Without the moves that are steps: the likeliest one, and any that is far larger than the rest.
Squares squared_moves(const LevelFit& fit, std::size_t lag, double least_limit) {
  const auto moves = moves_of(fit.values, lag, best_step(step_gains(fit.values), 1));
  const double limit = std::max(least_limit, outlier_moves * usual_move(moves)) * 1.5;
  Squares squares;
  for (const double move : moves) {
    if (move <= limit) squares = {squares.sum + move * move, squares.count + 1};
  }
  return squares;
}

// Sets each fit's values, and its variance as if neighbours were independent. Returns their correlation,
// which is how much more a series moves in two runs than in one.
double learn_noise(const FitGroup& group) {
  std::vector<double> moves;
  for (const auto* fit : group) std::ranges::copy(moves_of(fit->measured, 1, 0), std::back_inserter(moves));
  const double shared_limit = outlier_moves * usual_move(moves);
  Squares near;
  Squares far;
  std::size_t centres = 0;
  for (auto* fit : group) {
    replace_outliers(*fit, std::max(shared_limit, outlier_moves * usual_move(moves_of(fit->measured, 1, 0))));
    const auto one = squared_moves(*fit, 1, shared_limit);
    const auto two = squared_moves(*fit, 2, shared_limit);
    near = {near.sum + one.sum, near.count + one.count};
    far = {far.sum + two.sum, far.count + two.count};
    centres += one.count > 0 ? 1 : 0;
    // Less its standard error, or luck would raise half of the series above the shared noise.
    fit->variance = one.variance() / (1 + std::sqrt(ratio_of(3, one.count + 1)));
  }
  for (auto* fit : group) {
    fit->variance = std::max(fit->variance, near.variance());
    fit->degrees = (near.count - centres) * 2 / 3;  // neighbouring moves share a value
  }
  return far.count == 0 ? 0 : far.variance() / near.variance() - 1;
}

// As in `compare`, sides that lie over a margin apart count even where the noise is unknown.
bool lie_apart(std::span<const double> before, std::span<const double> after) {
  const auto [a, b] = std::pair(std::ranges::minmax(before), std::ranges::minmax(after));
  return std::max(b.min - a.max, a.min - b.max) > std::log1p(Rules{}.margin);
}

void cut_into_levels(LevelFit& fit) {
  fit.levels.clear();
  std::size_t begin = 0;
  for (std::vector ends{fit.values.size()}; !ends.empty();) {
    const auto values = std::span(fit.values).first(ends.back()).subspan(begin);
    const auto gains = step_gains(values);
    const auto step = best_step(gains, begin == 0 ? 1 : 2);
    if (step > 0 && (std::abs(gains[step]) > fit.reach * fit.reach ||
                     lie_apart(values.first(step), values.subspan(step)))) {
      ends.push_back(begin + step);
    } else {
      fit.levels.push_back({begin, ends.back(), mean_of(values)});
      begin = ends.back();
      ends.pop_back();
    }
  }
}

// Where bad nights are common, a few in a row are no level. `strays` says how common: it is sorted, and holds
// how far each value of any series lay beyond its neighbours, in deviations.
void drop_chance_levels(LevelFit& fit, const std::vector<double>& strays, std::size_t series) {
  for (std::size_t i = 1; i < fit.levels.size(); ++i) {
    const bool later = fit.levels[i].size() <= fit.levels[i - 1].size();
    const auto& shorter = fit.levels[later ? i : i - 1];
    const double usual = fit.levels[later ? i - 1 : i].mean;
    const double halfway = (shorter.mean - usual) / 2;
    const auto past = std::ranges::count_if(std::span(fit.measured).subspan(shorter.begin, shorter.size()),
                                            [&](double value) { return (value - usual) / halfway > 1; });
    const auto place = std::ranges::lower_bound(strays, halfway / std::sqrt(fit.variance));
    const auto seen = halfway > 0 ? strays.end() - place : place - strays.begin();
    const bool at_an_end = shorter.begin == 0 || shorter.end == fit.values.size();
    if (seen < 2) continue;  // a single one shows no rate
    double log_chance = std::log(at_an_end ? series : strays.size());
    for (std::ptrdiff_t k = 0; k < past; ++k)
      log_chance += std::log(ratio_of(seen - 1, strays.size()) * ratio_of(shorter.size() - k, k + 1));
    if (log_chance > std::log(false_trend_chance))
      std::ranges::fill(std::span(fit.values).subspan(shorter.begin, shorter.size()), usual);
  }
}

}  // namespace

double mean_of(std::span<const double> values) {
  return ratio_of(std::accumulate(values.begin(), values.end(), 0.0), values.size());
}

std::vector<double> step_gains(std::span<const double> values) {
  const double mean = mean_of(values);
  std::vector<double> gains(values.size());
  double shortfall = 0;
  for (std::size_t at = 1; at < values.size(); ++at) {
    shortfall += mean - values[at - 1];
    gains[at] = shortfall * std::abs(shortfall) * ratio_of(values.size(), at * (values.size() - at));
  }
  return gains;
}

void fit_levels(std::span<const FitGroup> groups) {
  FitGroup all;
  double correlations = 0;
  double count = 0;
  std::vector<double> strays;
  for (const auto& group : groups) {
    const double correlation = std::min(learn_noise(group), 1.0);
    for (auto* fit : group) {
      const auto& values = all.emplace_back(fit)->measured;
      correlations += correlation * static_cast<double>(values.size());
      count += static_cast<double>(values.size());
    }
  }
  if (all.empty()) return;
  // Where the noise of one night lasts into the next, moves understate it, and means vary more. That counts
  // only well past its standard error, or luck alone would blind a short history.
  const double seen = std::min(correlations / count, most_correlation);
  const double correlation = seen > 2 / std::sqrt(count) ? seen : 0;
  Intervals intervals(false_trend_chance / count);
  for (auto* fit : all) {
    fit->variance *= (1 + correlation) / std::pow(1 - correlation, 2);
    fit->reach = fit->degrees == 0 ? HUGE_VAL : intervals.t_for(fit->degrees) * std::sqrt(fit->variance);
    const auto& values = fit->measured;
    for (std::size_t i = 2; i < values.size(); ++i)
      strays.push_back(stray_of(values[i - 1], values[i - 2], values[i]) / std::sqrt(fit->variance));
  }
  std::ranges::sort(strays);
  for (auto* fit : all) {
    cut_into_levels(*fit);
    drop_chance_levels(*fit, strays, all.size());
    cut_into_levels(*fit);
  }
}

}  // namespace readbench
