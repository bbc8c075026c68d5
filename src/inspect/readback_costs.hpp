// What each readback cost. docs/programs.md defines the times.
#pragma once

#include <vector>

#include "inspect/timeline.hpp"

namespace readbench::programs {

// A command costs about 10 µs, in which a PCIe 4 link would have moved this much.
inline constexpr std::uint64_t large_read_bytes = 256 << 10;

enum class Waiter : std::uint8_t {
  nobody,
  at_once,  // the call blocks, or the thread's next call is a wait
  later,
  in_passing  // it ended early, but the thread went on to wait for the next read, with no kernel between
};

struct ReadbackCost {
  Waiter waiter = Waiter::nobody;
  Time wait = 0;
  Time idle = 0;

  // The time without a kernel that this readback answers for. No instant belongs to two on one device.
  Time lost_before = 0;  // from the call, or the end of earlier work, until the copy starts
  Time lost_during = 0;  // until the copy ends, or the call of a large one returns
  Time lost_after = 0;   // until the next kernel or readback

  Id gap = 0;  // readbacks of a device with no kernel's start between them share this number

  [[nodiscard]] Time lost() const { return lost_before + lost_during + lost_after; }
};

struct LostStretch {
  Interval time;
  Id readback = 0;
};

struct ReadbackCosts {
  std::vector<ReadbackCost> each;  // as the timeline's readbacks
  std::vector<Id> order;           // the readbacks by device, and then by their end
  std::vector<LostStretch> lost;   // by their start
};

ReadbackCosts costs_of_readbacks(const Timeline& timeline);

}  // namespace readbench::programs
