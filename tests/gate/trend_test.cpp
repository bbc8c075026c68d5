// trend's findings on seeded fleets. For the rates in docs/gate.md:
//   READBENCH_TRIALS=200 READBENCH_SEED=1000000 gate_test --gtest_filter='Fleets.*'
#include "gate/trend.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <random>

namespace readbench {
namespace {

Timestamp night_number(std::size_t night) { return Timestamp{std::chrono::days(20000 + night)}; }

// A host's time on a night, over its usual one. `from` is a night that each trial chooses anew.
using Path = std::function<double(double night, double from)>;

Path step_of(double ratio) {
  return [=](double night, double from) { return night >= from ? ratio : 1; };
}

Path drift_of(double ratio) {
  return [=](double night, double /*from*/) { return std::pow(ratio, night); };
}

Path newest_two(double ratio) {
  return [=](double night, double /*from*/) { return night >= 28 ? ratio : 1; };
}

struct FleetPlan {
  std::size_t hosts = 10;
  std::size_t nights = 30;
  std::size_t cases = 3;
  double correlation = 0;   // between one night's noise and the next's
  double outliers = 0;      // the share of values that a neighbour slows, by 20% on average
  double host_spread = 0;   // lasting differences between sound hosts
  Path path;                // of h0
  bool all_follow = false;  // that path
  bool new_kernel = false;  // on h0, on the night `from`
};

// Every value has 3% of noise.
Trend simulated_trend(const FleetPlan& plan, std::uint64_t seed, std::size_t from) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  TrendFinder finder({});
  for (std::size_t host = 0; host < plan.hosts; ++host) {
    const double own = plan.host_spread * normal(random);
    const bool follows = plan.path && (host == 0 || plan.all_follow);
    std::vector<double> noises(plan.cases);
    for (std::size_t night = 0; night < plan.nights; ++night) {
      Run run{.origin = Origin::suite, .info = {.start = night_number(night)}};
      run.config.host = {{"name", "h" + std::to_string(host)},
                         {"kernel", follows && plan.new_kernel && night >= from ? "6.11" : "6.8"}};
      const double factor = follows ? plan.path(static_cast<double>(night), static_cast<double>(from)) : 1;
      for (std::size_t i = 0; i < plan.cases; ++i) {
        const double kept = night == 0 ? 0 : plan.correlation;
        noises[i] = kept * noises[i] + std::sqrt(1 - kept * kept) * 0.03 * normal(random);
        const double hit = std::bernoulli_distribution(plan.outliers)(random)
                               ? std::exponential_distribution(5.0)(random)
                               : 0;
        run.records.push_back({.step = std::to_string(i),
                               .measurements = {{"time(s)", std::exp(own + noises[i] + hit) * factor}}});
      }
      finder.add(run);
    }
  }
  return finder.result();
}

// The shares of the trials in which each thing happened. All but the first two are of h0's largest finding.
struct FleetRates {
  double failed = 0;
  double stray = 0;  // a host that follows no path fails the gate
  double slower = 0;
  double slow_host = 0;
  double gradual = 0;
  double night = 0;
  double night_in_interval = 0;
  double ratio = 0;  // the mean, where it is slower
};

std::size_t setting(const char* name, std::size_t usual) {
  const char* wanted = std::getenv(name);
  return wanted == nullptr ? usual : std::stoul(wanted);
}

FleetRates rates_of(std::string_view what, const FleetPlan& plan) {
  const auto trials = setting("READBENCH_TRIALS", 20);
  const auto first_seed = setting("READBENCH_SEED", 0);
  FleetRates rates;
  const auto count = [&](double& rate, bool happened) {
    rate += happened ? 1 / static_cast<double>(trials) : 0;
  };
  for (auto seed = first_seed; seed < first_seed + trials; ++seed) {
    const auto from = 5 + seed % 21;
    const auto trend = simulated_trend(plan, seed, from);
    std::vector<TrendRow> rows;
    for (const auto& finding : trend.findings) {
      if (fails_gate(finding[0].standing)) rows.insert(rows.end(), finding.begin(), finding.end());
    }
    count(rates.failed, trend.failed());
    count(rates.stray,
          !plan.all_follow && std::ranges::any_of(rows, [](const auto& row) { return row.host != "h0"; }));
    const auto own = std::ranges::find(rows, "h0", &TrendRow::host);
    if (own == rows.end()) continue;
    count(rates.slow_host, own->standing == Standing::slow_host);
    if (own->standing != Standing::slower) continue;
    count(rates.slower, true);
    count(rates.gradual, own->gradual);
    count(rates.night, own->date == night_number(from));
    count(rates.night_in_interval, own->earliest <= night_number(from) && night_number(from) <= own->latest);
    rates.ratio += own->ratio / static_cast<double>(trials);
  }
  if (rates.slower > 0) rates.ratio /= rates.slower;
  std::cout << what << ": fails " << rates.failed << ", for another host " << rates.stray << ", slow host "
            << rates.slow_host << ", slower " << rates.slower << " by " << rates.ratio << ", a drift "
            << rates.gradual << ", on its night " << rates.night << ", in its interval "
            << rates.night_in_interval << "\n";
  return rates;
}

constexpr double one_in_20 = 0.05 + 1e-9;
constexpr double nearly_always = 1 - one_in_20;

TEST(Fleets, ACleanOneRaisesNoAlarm) {
  EXPECT_LE(rates_of("clean", {.hosts = 40}).failed, one_in_20);
  EXPECT_LE(rates_of("one clean night", {.hosts = 40, .nights = 1}).failed, one_in_20);
  EXPECT_LE(rates_of("one clean host", {.hosts = 1}).failed, one_in_20);
  for (const std::size_t nights : {3, 5, 8, 12})
    EXPECT_LE(rates_of("one clean case", {.hosts = 1, .nights = nights, .cases = 1}).failed, one_in_20)
        << nights;
}

TEST(Fleets, AwkwardNoiseIsLearnt) {
  EXPECT_LE(rates_of("correlated", {.correlation = 0.6}).failed, one_in_20);
  EXPECT_LE(rates_of("outliers", {.outliers = 0.1}).failed, one_in_20);
  EXPECT_LE(rates_of("unequal hosts", {.hosts = 40, .nights = 8, .host_spread = 0.02}).failed, one_in_20);
}

TEST(Fleets, ASlowHostIsFound) {
  const auto slow = [](double /*night*/, double /*from*/) { return 1.15; };
  EXPECT_GE(rates_of("slow host", {.path = slow}).slow_host, nearly_always);
  EXPECT_GE(rates_of("slow host of two", {.hosts = 2, .path = slow}).slow_host, nearly_always);
  EXPECT_GE(rates_of("slow host, one night", {.hosts = 40, .nights = 1, .path = slow}).slow_host,
            nearly_always);
}

TEST(Fleets, AStepIsFoundAndDated) {
  const auto rates = rates_of("step", {.path = step_of(1.1)});
  EXPECT_GE(rates.night, nearly_always);
  EXPECT_NEAR(rates.ratio, 1.1, 0.02);
  EXPECT_LE(rates.stray, one_in_20);
  EXPECT_GE(rates_of("step, one host", {.hosts = 1, .path = step_of(1.1)}).slower, nearly_always);
}

// One figure alone fits a neighbouring night better about one time in nine, whatever the method.
TEST(Fleets, AChangedFactDatesTheStepOfOneCase) {
  EXPECT_GE(
      rates_of("step, one case, new kernel", {.cases = 1, .path = step_of(1.1), .new_kernel = true}).night,
      nearly_always);
  EXPECT_GE(rates_of("step, one case", {.cases = 1, .path = step_of(1.1)}).night_in_interval, nearly_always);
}

TEST(Fleets, ADriftIsFoundWithItsWholeSize) {
  for (const std::size_t hosts : {1, 10}) {
    const auto rates = rates_of("drift", {.hosts = hosts, .cases = 1, .path = drift_of(1.01)});
    EXPECT_GE(rates.slower, nearly_always);
    EXPECT_GE(rates.gradual, 0.8);
    EXPECT_NEAR(rates.ratio, std::pow(1.01, 29), 0.04);
  }
  EXPECT_NEAR(rates_of("steep drift", {.hosts = 1, .path = drift_of(1.1)}).ratio, std::pow(1.1, 29), 0.8);
  EXPECT_GE(rates_of("all drift", {.path = drift_of(1.01), .all_follow = true}).slower, nearly_always);
}

TEST(Fleets, AnyPathToASlowerLevelFails) {
  const auto ramp = [](double night, double from) {
    return 1 + 0.2 * std::clamp((night - from) / 5, 0.0, 1.0);
  };
  const auto gain_half_lost = [](double night, double /*from*/) {
    return night < 10 ? 2 : night < 20 ? 1 : 1.3;
  };
  EXPECT_GE(rates_of("ramp", {.cases = 1, .path = ramp}).slower, nearly_always);
  EXPECT_GE(rates_of("a gain, partly lost", {.hosts = 1, .path = gain_half_lost}).slower, nearly_always);
  EXPECT_GE(rates_of("newest two", {.cases = 1, .path = newest_two(1.2)}).slower, nearly_always);
  EXPECT_GE(rates_of("newest two, outliers", {.outliers = 0.1, .path = newest_two(2)}).slower, nearly_always);
}

TEST(Fleets, WhatIsNotSlowerNowPasses) {
  const auto spell = [](double night, double from) {
    return night >= from - 3 && night < from + 2 ? 1.5 : 1;
  };
  const auto last_night = [](double night, double /*from*/) { return night == 29 ? 3 : 1; };
  EXPECT_LE(rates_of("recovered", {.path = spell}).failed, one_in_20);
  EXPECT_LE(rates_of("one bad night", {.path = last_night}).failed, one_in_20);
  EXPECT_LE(rates_of("all gain", {.path = drift_of(0.99), .all_follow = true}).failed, one_in_20);
}

}  // namespace
}  // namespace readbench
