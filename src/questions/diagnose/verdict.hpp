// Names the bottleneck from the arms' samples and the user's own figure, and nothing else (docs/method.md).
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "questions/arm.hpp"
#include "questions/diagnose/plan.hpp"

namespace readbench {

struct Gain {
  PlannedFix planned;
  Estimate overall;
};

struct Verdict {
  Cause bottleneck = Cause::none;
  double frame_seconds = 0;  // the baseline's
  double rest_seconds = 0;   // what is left of the user's figure, and no fix shortens

  std::vector<Gain> gains;        // of every fix
  std::optional<Gain> fix;        // the one to make
  std::optional<Gain> runner_up;  // the best of any other cause that helps
  std::optional<Gain> unsure;     // would be the one to make, were its interval narrower
  bool too_noisy = false;         // to say that nothing helps
  bool round_trip = false;        // it outweighs all that was measured, so no gain here would be felt
};

// `arms` are the baseline, its control, and then one for each of the fixes, from the same rounds.
Verdict reach_verdict(std::span<const Arm> arms, std::span<const PlannedFix> fixes,
                      std::optional<double> observed_seconds, const DeviceInfo& device);

}  // namespace readbench
