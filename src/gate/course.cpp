#include "gate/course.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/statistics.hpp"
#include "base/units.hpp"
#include "gate/change.hpp"

namespace readbench {
namespace {

// Level up to `start`, then a straight line to `end`, and then level again.
struct Ramp {
  std::size_t start = 0;
  std::size_t end = 0;
  double base = 0;
  double height = 0;
  double gain = 0;  // the squared error that it explains
};

// Its ends are tried at no more than 32 places each, so the time grows only as the series does.
Ramp best_ramp(std::span<const double> values) {
  constexpr std::size_t shortest = 4;
  const auto count = values.size();
  const auto stride = (count + 31) / 32;
  const double mean = mean_of(values);
  Ramp best;
  for (std::size_t start = 0; start < count; start += stride) {
    for (auto rest = std::size_t{1}; start + shortest + rest <= count; rest += stride) {
      const auto end = count - rest;
      double shares = 0;
      double squares = 0;
      double products = 0;
      for (auto i = start; i < count; ++i) {
        const double share = i < end ? ratio_of(i - start, end - start) : 1;
        shares += share;
        squares += share * share;
        products += share * (values[i] - mean);
      }
      const double height = products / (squares - ratio_of(shares * shares, count));
      if (height * products > best.gain)
        best = {start, end, mean - height * ratio_of(shares, count), height, height * products};
    }
  }
  return best;
}

// A drift is cut into levels too. It is told from true steps by the better fit of one ramp, which is as
// free as two steps are.
std::optional<Ramp> drift_in(const LevelFit& fit, std::span<const Level> levels) {
  const auto values = std::span(fit.values).subspan(levels[0].begin);
  const double mean = mean_of(values);
  double gain = (3 - static_cast<double>(levels.size())) * most_misfit * fit.variance;
  for (const auto& level : levels) gain += std::pow(level.mean - mean, 2) * static_cast<double>(level.size());
  const auto ramp = best_ramp(values);
  return fit.degrees > 0 && ramp.gain > std::max(gain, 0.0) ? std::optional(ramp) : std::nullopt;
}

std::map<std::size_t, double> step_misfits(const LevelFit& fit, const Level& before, const Level& after) {
  const auto gains = step_gains(std::span(fit.values).first(after.end).subspan(before.begin));
  std::map<std::size_t, double> misfits;
  for (std::size_t at = 1; at < gains.size(); ++at) {
    const double misfit =
        (gains[before.size()] - gains[at]) / fit.variance * (after.mean > before.mean ? 1 : -1);
    if (misfit < most_misfit) misfits[before.begin + at] = misfit;
  }
  return misfits;
}

// The change from the first of `levels` to the last, if it goes the way of `standing`.
std::optional<Course> shift_over(std::span<const Level> levels, Standing standing, const LevelFit& fit,
                                 double least_change) {
  const double sign = standing == Standing::slower ? 1 : -1;
  const auto change_to = [&](double value) { return sign * (value - levels[0].mean); };
  if (change_to(levels.back().mean) <= 0) return {};
  auto since = levels.size() - 1;
  while (change_to(levels[since - 1].mean) > least_change) --since;

  if (const auto ramp = drift_in(fit, levels); ramp && sign * ramp->height > least_change) {
    const auto start = levels[0].begin + ramp->start;
    const double runs = least_change / std::abs(ramp->height) * static_cast<double>(ramp->end - ramp->start);
    return Course{standing, ramp->base, ramp->base + ramp->height,
                  true,     start + 1,  start + 1 + static_cast<std::size_t>(runs)};
  }
  if (change_to(levels.back().mean) <= least_change) return {};
  return Course{.standing = standing,
                .before = levels[0].mean,
                .after = levels.back().mean,
                .misfits = step_misfits(fit, levels[since - 1], levels[since])};
}

std::optional<Course> jump_of_newest(const LevelFit& fit, double least_change) {
  const auto last = fit.measured.size() - 1;
  if (last == 0) return {};
  const double usual = median(std::span(fit.measured).first(last).last(std::min<std::size_t>(last, 9)));
  const double limit = std::max(least_change, std::min(fit.reach, std::log1p(Rules{}.margin)));
  if (fit.measured[last] - usual <= limit) return {};
  return Course{Standing::unconfirmed, usual, fit.measured[last], false, last, last};
}

}  // namespace

Course course_of(const LevelFit& fit, double least_change) {
  const std::span<const Level> levels = fit.levels;
  std::size_t best = 0;
  Course spell;
  for (std::size_t i = 1; i + 1 < levels.size(); ++i) {
    const auto& [begin, end, mean] = levels[i];
    const double change = mean - levels[best].mean;
    if (end - begin < 3) continue;
    if (change < 0) best = i;
    if (change <= least_change) continue;
    if (spell.last != begin) spell = {Standing::recovered, levels[best].mean, mean, false, begin};
    spell.after = std::max(spell.after, mean);
    spell.last = end;
  }
  if (auto slower = shift_over(levels.subspan(best), Standing::slower, fit, least_change)) return *slower;
  if (auto jump = jump_of_newest(fit, least_change)) return *jump;
  return shift_over(levels, Standing::faster, fit, least_change).value_or(spell);
}

}  // namespace readbench
