#include "base/statistics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace readbench {
namespace {

TEST(Statistics, MediansAndQuantiles) {
  const std::vector<double> values{9, 1, 4, 2};
  EXPECT_EQ(median(values), 3);
  EXPECT_EQ(median_index(values), 3);
  EXPECT_EQ(quantile(values, 1), 9);
  EXPECT_EQ(quantile({5}, 0.99), 5);
}

// Noise with a slow drift that both arms share, and now and then a long stall.
TEST(Statistics, IntervalsHoldTheTrueSpeedupAsOftenAsTheySay) {
  for (const std::size_t rounds : {6, 12, 30}) {
    std::mt19937_64 random(rounds);
    std::normal_distribution<double> noise(0, 0.04);
    constexpr int trials = 150;
    int held = 0;
    int told_from_one = 0;
    for (int trial = 0; trial < trials; ++trial) {
      std::vector<double> baseline;
      std::vector<double> arm;
      for (std::size_t round = 0; round < rounds; ++round) {
        const double drift = std::exp(noise(random));
        const auto time = [&] { return drift * std::exp(noise(random)) * (random() % 20 == 0 ? 3 : 1); };
        baseline.push_back(1.1 * time());
        arm.push_back(time());
      }
      const Estimate speedup = paired_speedup(baseline, arm);
      held += speedup.low <= 1.1 && 1.1 <= speedup.high ? 1 : 0;
      told_from_one += speedup.low > 1 ? 1 : 0;
    }
    EXPECT_GE(held, 0.92 * trials) << rounds;
    EXPECT_GE(told_from_one, rounds == 30 ? 0.95 * trials : 0.2 * trials) << rounds;
  }
}

TEST(Statistics, TheGainOfAnArmThatStoppedEarlyIsStillTheRatioOfTheTwoTimes) {
  const Estimate speedup =
      paired_speedup(std::vector<double>{8, 8, 8, 4, 4, 4}, std::vector<double>{2, 2, 2});
  EXPECT_DOUBLE_EQ(speedup.value, 3);
  EXPECT_DOUBLE_EQ(speedup.low, 3);
  EXPECT_DOUBLE_EQ(speedup.high, 4);
}

}  // namespace
}  // namespace readbench
