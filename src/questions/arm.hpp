// One measured side of a comparison, and what a user would gain by it (docs/method.md).
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/statistics.hpp"
#include "harness/result.hpp"

namespace readbench {

// A smaller difference is none.
inline constexpr double least_speedup = 1.03;

// A change must surely gain this much before we tell anybody to make it.
inline constexpr double worthwhile_speedup = 1.10;

struct Arm : Result {
  Estimate speedup{1, 1, 1};        // in measured time
  std::optional<Estimate> overall;  // in the user's whole frame

  [[nodiscard]] const std::string& name() const { return measured.arm; }
  [[nodiscard]] double time() const { return figures.time.value; }
  [[nodiscard]] double rate() const { return static_cast<double>(figures.moved_bytes) / time(); }
  [[nodiscard]] std::size_t count(std::string_view row) const {
    return static_cast<std::size_t>(record.find(row).value_or(0));
  }
  [[nodiscard]] std::string fact(const std::string& key) const {
    return facts.contains(key) ? facts.at(key) : "";
  }

  [[nodiscard]] double device_seconds() const { return figures.device_share_seconds; }
  [[nodiscard]] double frame_seconds() const { return figures.frame_seconds(time()); }
};

// Whether the frame is shorter than what any real read takes, which only a real device would have shown.
bool is_within_round_trip(const Arm& baseline, const DeviceInfo& device);

// Null if there is none.
const Arm* find_arm(std::span<const Arm> arms, std::string_view name);

// The frame of `before` over that of `after`, from the same rounds. `rest_seconds` is added to both.
Estimate frame_speedup(const Arm& before, const Arm& after, double rest_seconds = 0);

// Whether a speedup is real: past 3%, and with its whole interval above 1.
inline bool helps(const Estimate& speedup) { return speedup.value > least_speedup && speedup.low > 1; }

// Whether a speedup is surely worth a change: its whole interval is above that, and above the control's.
inline bool surely_pays(const Estimate& speedup, const Estimate& control) {
  return speedup.low > std::max(worthwhile_speedup, control.high);
}

// Whether the baseline's speedup over itself is so unsure that a worthwhile gain could hide in it.
inline bool is_noisy(const Estimate& control) {
  return std::max(control.high, 1 / control.low) > worthwhile_speedup;
}

}  // namespace readbench
