// The time for which a device was at work, from its records of single commands.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace readbench {

struct Interval {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;

  // A runtime leaves zeros where it could not take a time.
  [[nodiscard]] bool valid() const { return end_ns != 0 && start_ns != 0 && start_ns <= end_ns; }
};

// Gaps do not count, and overlaps count once: the copies of a batch may run on several engines.
inline double busy_seconds(std::vector<Interval> intervals) {
  std::ranges::sort(intervals, {}, &Interval::start_ns);
  std::uint64_t busy_ns = 0;
  std::uint64_t reached = 0;
  for (const auto& [start, end] : intervals) {
    if (end > reached) busy_ns += end - std::max(start, reached);
    reached = std::max(reached, end);
  }
  return static_cast<double>(busy_ns) * 1e-9;
}

}  // namespace readbench
