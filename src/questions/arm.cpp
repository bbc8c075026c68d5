#include "questions/arm.hpp"

#include "dispatch/device.hpp"

namespace readbench {

bool is_within_round_trip(const Arm& baseline, const DeviceInfo& device) {
  return device.host_only && baseline.frame_seconds() <= round_trip_seconds;
}

const Arm* find_arm(std::span<const Arm> arms, std::string_view name) {
  const auto found = std::ranges::find(arms, name, &Arm::name);
  return found == arms.end() ? nullptr : &*found;
}

Estimate frame_speedup(const Arm& before, const Arm& after, double rest_seconds) {
  const auto frames = [&](const Arm& arm) {
    auto seconds = arm.seconds;
    for (double& round : seconds) round = arm.figures.frame_seconds(round) + rest_seconds;
    return seconds;
  };
  return paired_speedup(frames(before), frames(after));
}

}  // namespace readbench
