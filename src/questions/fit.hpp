// Fits costs to measured times. Errors count relative to each time, so short and long cases weigh alike.
#pragma once

#include <span>
#include <vector>

#include "base/statistics.hpp"

namespace readbench {

struct CostPoint {
  double commands = 0;
  double bytes = 0;
  std::vector<double> seconds;  // one per round
};

// seconds = fixed + per_command * commands + per_byte * bytes, with no cost below zero.
struct CostFit {
  Estimate fixed_seconds;
  Estimate per_command_seconds;
  Estimate per_byte_seconds;
  Estimate break_even_bytes;  // the shard whose bytes cost as much as its command
  double worst_error = 0;     // of any point's median, as a fraction

  // Whether the line describes the times. A cliff, or a cost that had to be held at zero, shows that it does
  // not.
  [[nodiscard]] bool holds() const {
    return worst_error < 1.0 / 3 && per_command_seconds.low > 0 && per_byte_seconds.low > 0;
  }
};

// Needs two points that differ in their bytes per command. With fewer than four there is no fixed cost.
CostFit fit_costs(std::span<const CostPoint> points);

struct SizePoint {
  double size = 0;
  double seconds = 0;
};

// The time at `size`, from times at other sizes. Between two points it follows the power law through them,
// because the cost of a byte climbs from cache to cache. Outside, it follows the line through all of them.
double predict_seconds(std::span<const SizePoint> points, double size);

}  // namespace readbench
