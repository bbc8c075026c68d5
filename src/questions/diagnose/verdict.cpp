#include "questions/diagnose/verdict.hpp"

#include <algorithm>

namespace readbench {
namespace {

// The share is arithmetic where the device is a stand-in, and measured where it is not.
bool device_is_slower(const Arm& baseline) {
  const double measured =
      baseline.record.find("device_time(s)").value_or(baseline.figures.seconds_in(Stage::device));
  return baseline.device_seconds() > baseline.time() || measured > baseline.time() / 2;
}

// The position of the largest gain that `counts`.
template <class Predicate>
std::optional<std::size_t> best_of(const std::vector<Gain>& gains, Predicate counts) {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < gains.size(); ++i) {
    if (counts(gains[i]) && (!best || gains[i].overall.value > gains[*best].overall.value)) best = i;
  }
  return best;
}

}  // namespace

Verdict reach_verdict(std::span<const Arm> arms, std::span<const PlannedFix> fixes,
                      std::optional<double> observed_seconds, const DeviceInfo& device) {
  const Arm& baseline = arms[0];
  const auto fixed = arms.subspan(2);
  Verdict verdict{.frame_seconds = baseline.frame_seconds(),
                  .rest_seconds = std::max(0.0, observed_seconds.value_or(0) - baseline.frame_seconds())};
  const Estimate control = frame_speedup(baseline, arms[1], verdict.rest_seconds);
  auto& gains = verdict.gains;
  for (std::size_t i = 0; i < fixes.size(); ++i)
    gains.push_back({fixes[i], frame_speedup(baseline, fixed[i], verdict.rest_seconds)});
  if (verdict.rest_seconds > verdict.frame_seconds) {
    verdict.bottleneck = Cause::elsewhere;
    return verdict;
  }
  verdict.round_trip = is_within_round_trip(baseline, device);
  if (verdict.round_trip) {
    verdict.bottleneck = Cause::link;
    return verdict;
  }

  const auto is_sure = [&](const Gain& gain) { return surely_pays(gain.overall, control); };
  if (const auto best = best_of(gains, is_sure)) {
    // Of the fixes that the best does not surely beat, the first that is least work.
    for (std::size_t i = 0; i < gains.size(); ++i) {
      const bool less_work = !verdict.fix || gains[i].planned.fix->labour < verdict.fix->planned.fix->labour;
      if (!less_work || !is_sure(gains[i])) continue;
      const Estimate lead = frame_speedup(fixed[i], fixed[*best], verdict.rest_seconds);
      const bool beaten = lead.value > worthwhile_speedup || (helps(lead) && lead.low > control.high);
      if (!beaten) verdict.fix = gains[i];
    }
    verdict.bottleneck = verdict.fix->planned.advice.cause;
  } else {
    const auto hopeful =
        best_of(gains, [](const Gain& gain) { return gain.overall.value > worthwhile_speedup; });
    if (hopeful) verdict.unsure = gains[*hopeful];
    verdict.too_noisy = hopeful || is_noisy(control);
    // A real device's time includes its commands, so a fix that may yet help clears the link.
    if (device_is_slower(baseline) && (!hopeful || baseline.device_seconds() > 0))
      verdict.bottleneck = Cause::link;
  }
  const auto next = best_of(gains, [&](const Gain& gain) {
    return helps(gain.overall) && gain.planned.advice.cause != verdict.bottleneck;
  });
  if (next) verdict.runner_up = gains[*next];
  return verdict;
}

}  // namespace readbench
