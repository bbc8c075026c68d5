// What measuring one case gives.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "base/statistics.hpp"
#include "base/stopwatch.hpp"
#include "harness/case.hpp"
#include "results/step_rows.hpp"

namespace readbench {

// About the least that a real read takes. A round trip takes a GPU 6 us or more, ttnn adds 6 us even on mock
// devices, and an op before the read takes an n150 another 9 us (tt-metal 42010).
inline constexpr double round_trip_seconds = 20e-6;

// What the questions reason with. The rows say the same, and more, for the result files.
struct Figures {
  Estimate time;  // the median
  std::size_t moved_bytes = 0;
  std::array<double, stage_count> stage_seconds{};  // they add up to the time
  double device_share_seconds = 0;                  // arithmetic, where the device's own time is not measured
  double least_frame_seconds = 0;                   // likewise

  [[nodiscard]] double seconds_in(Stage stage) const {
    return stage_seconds[static_cast<std::size_t>(stage)];
  }

  // A whole readback in which the host took `seconds`. It issues and copies while the device sends, but it
  // gets its buffers before that, and its further passes need all of the bytes.
  [[nodiscard]] double frame_seconds(double seconds) const {
    const double overlap = (seconds_in(Stage::generate) + seconds_in(Stage::copy)) * seconds / time.value;
    return std::max(seconds + std::max(0.0, device_share_seconds - overlap), least_frame_seconds);
  }
};

struct Result {
  Case measured;
  StepRows record;
  Figures figures;
  std::vector<double> seconds;                // by round; with several ranks, the slowest one's
  std::map<std::string, std::string> facts;   // what was really used
  std::vector<std::string> placement_faults;  // empty when all of the placement was verified
};

}  // namespace readbench
