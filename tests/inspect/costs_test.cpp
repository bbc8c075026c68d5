// The analysis against a count of every nanosecond, on seeded random timelines.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "inspect/readback_costs.hpp"

namespace readbench::programs {
namespace {

constexpr Time trace_end = 400;

// One thread's blocking reads, among kernels that may overlap them and each other.
Timeline random_timeline(std::mt19937& random) {
  const auto up_to = [&](Time most) { return static_cast<Time>(random() % (most + 1)); };
  Timeline timeline;
  timeline.devices.add({});
  timeline.threads.add({});
  for (auto left = up_to(12); left > 0; --left) {
    const auto start = up_to(trace_end - 40);
    timeline.kernels.push_back({{start, start + 1 + up_to(30)}});
  }
  for (Time now = up_to(50); now < trace_end - 40; now += up_to(50)) {
    const auto start = now + up_to(15);
    const Interval copy{start, start + 1 + up_to(10)};
    timeline.readbacks.push_back({.time = copy, .call = static_cast<Id>(timeline.calls.size())});
    timeline.calls.push_back({.time = {now, copy.end + up_to(5)}, .kind = CallKind::blocking_copy});
    now = timeline.calls.back().time.end;
  }
  return timeline;
}

struct Marks {
  std::vector<bool> marked = std::vector<bool>(trace_end);

  void set(Time from, Time to, bool value) {
    for (auto instant = from; instant < to; ++instant) marked[instant] = value;
  }
  [[nodiscard]] Time count() const { return std::count(marked.begin(), marked.end(), true); }
};

TEST(ReadbackCosts, CountEachInstantOnce) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const auto timeline = random_timeline(random);
    Marks idle;
    Marks lost;
    for (const auto& readback : timeline.readbacks) {
      const auto call = timeline.calls[readback.call].time;
      auto busy_before = call.start;
      auto busy_after = readback.time.end;
      Time next_kernel = 0;
      for (const auto& kernel : timeline.kernels) {
        const auto [start, end] = kernel.time;
        if (start <= readback.time.start) busy_before = std::max(busy_before, end);
        if (start < readback.time.end) busy_after = std::max(busy_after, end);
        if (start >= readback.time.end && (next_kernel == 0 || start < next_kernel)) next_kernel = start;
      }
      idle.set(busy_after, next_kernel, true);
      lost.set(busy_before, std::max(call.end, next_kernel), true);
    }
    for (const auto& kernel : timeline.kernels) lost.set(kernel.time.start, kernel.time.end, false);

    Time found_idle = 0;
    Time found_lost = 0;
    for (const auto& cost : costs_of_readbacks(timeline).each) {
      found_idle += cost.idle;
      found_lost += cost.lost();
    }
    ASSERT_EQ(found_idle, idle.count()) << trial;
    ASSERT_EQ(found_lost, lost.count()) << trial;
  }
}

}  // namespace
}  // namespace readbench::programs
