#include "harness/sampler.hpp"

#include <set>

#include "base/statistics.hpp"
#include "support/errors.hpp"

namespace readbench {
namespace {

using namespace std::chrono_literals;

static_assert(!std::is_default_constructible_v<decltype(Operation::verify)>, "an Operation needs its verify");

// Time passes only when an operation says so.
class ScriptedSampler : public testing::Test, public Clock {
 protected:
  Nanoseconds now() override { return time; }
  Nanoseconds lost() override { return waited; }
  void spin(Nanoseconds pause) override {
    time += pause;
    log += '_';
  }

  // Logs its runs as `name`, and its preparations as a dot.
  Operation& add(char name, const std::function<Nanoseconds()>& cost, Nanoseconds preparation = 1ms) {
    return operations.emplace_back(Operation{.prepare = [=, this] { time += preparation, log += '.'; },
                                             .run = [=, this](Stopwatch&) { time += cost(), log += name; },
                                             .verify = [this] { return ++verified; }});
  }
  Operation& add(char name, Nanoseconds cost) {
    return add(name, [=] { return cost; });
  }

  auto rounds(Nanoseconds budget, std::size_t most = 1000, std::uint64_t seed = 1) {
    log.clear();
    return Sampler(operations, *this, seed).rounds(budget, {most}, alone);
  }

  // Another process has the CPU for this long.
  Nanoseconds preempt(Nanoseconds turn) {
    waited += turn;
    return turn;
  }

  static std::vector<double> seconds_of(const std::vector<Sample>& samples) {
    std::vector<double> seconds(samples.size());
    std::ranges::transform(samples, seconds.begin(), &Sample::seconds);
    return seconds;
  }

  Nanoseconds time{};
  Nanoseconds waited{};
  std::string log;
  std::size_t verified = 0;
  std::vector<Operation> operations;
  Ranks alone;
};

TEST_F(ScriptedSampler, TheBudgetIsWallClockAndPreparationIsNotTimed) {
  add('a', [] { return 4ms; }, 6ms);
  const auto samples = rounds(205ms).front();
  EXPECT_EQ(samples.size(), 19);  // and one warm-up
  EXPECT_EQ(verified, 20);
  EXPECT_THAT(seconds_of(samples), testing::Each(testing::DoubleEq(0.004)));
  EXPECT_EQ(rounds(1ns).front().size(), least_rounds);
  EXPECT_EQ(rounds(1h, 40).front().size(), 40);
}

TEST_F(ScriptedSampler, EachRoundHasEveryArmInAnOrderThatTheSeedDecides) {
  for (const char name : {'a', 'b', 'c'}) add(name, 5ms);
  const auto order = [&](std::uint64_t seed) {
    rounds(1h, 60, seed);
    std::erase(log, '.');
    return log.substr(3);
  };
  const auto first = order(1);
  std::set<std::string> orders;
  for (std::size_t at = 0; at < first.size(); at += 3) {
    EXPECT_TRUE(std::ranges::is_permutation(first.substr(at, 3), std::string("abc")));
    orders.insert(first.substr(at, 3));
  }
  EXPECT_EQ(orders.size(), 6);
  EXPECT_EQ(order(1), first);
  EXPECT_NE(order(2), first);
}

TEST_F(ScriptedSampler, AShortSampleFollowsAPauseAndATrialRun) {
  add('s', 100us);
  add('L', 5ms);
  rounds(1h, 20);
  EXPECT_THAT(log, testing::MatchesRegex(R"(\.s\.s\.L(_?\.s\.s|\.L)*)"));
  EXPECT_THAT(log, testing::Not(testing::HasSubstr("L.s")));
}

TEST_F(ScriptedSampler, ATinyOperationIsRepeatedWithinASample) {
  add('c', 2us);
  add('w', 100ns).repeatable = true;
  Sampler sampler(operations, *this, 1);
  const auto samples = sampler.rounds(1ns, {10}, alone);
  EXPECT_THAT(sampler.repeats(0), testing::AllOf(testing::Ge(5), testing::Le(6)));
  EXPECT_EQ(sampler.repeats(1), 2048);
  EXPECT_NEAR(samples[0][0].seconds, 2e-6, 1e-15);
  EXPECT_NEAR(samples[1][0].seconds, 100e-9, 1e-15);
  EXPECT_THAT(log, testing::Not(testing::HasSubstr("cc")));
}

TEST_F(ScriptedSampler, HostTimeLeavesOutTheDeviceAndAnUnchargedStageFails) {
  auto& operation = add('a', 0ms);
  operation.run = [this](Stopwatch& watch) {
    time += 3ms, watch.lap(Stage::copy);
    time += 50ms, watch.lap(Stage::device);
    time += 9ms, watch.lap(Stage::copy, 1ms);
  };
  operation.stages = {Stage::copy, Stage::device};
  EXPECT_DOUBLE_EQ(rounds(1ns)[0][0].seconds, 0.054);
  operation.host_only = true;
  EXPECT_DOUBLE_EQ(rounds(1ns)[0][0].seconds, 0.004);
  operation.stages.push_back(Stage::strip);
  EXPECT_EQ(error_text<Failure>([&] { rounds(1ns); }), "the stage strip was never timed");
}

TEST_F(ScriptedSampler, AClockThatStandsStillIsAFailureAndNoZero) {
  add('a', 0ms);
  EXPECT_THAT(error_text<Failure>([&] { rounds(1ns); }), testing::HasSubstr("the clock did not move"));
}

TEST_F(ScriptedSampler, WaitingForOtherRanksIsNotCharged) {
  struct LateRanks : Ranks {
    explicit LateRanks(Nanoseconds& clock) : time(clock) {}
    void barrier() override { time += 100ms; }
    std::vector<std::string> exchange(const std::string& mine) override {
      return {++rounds == 3 ? "stop" : "", mine};
    }
    Nanoseconds& time;
    int rounds = 0;
  } ranks(time);
  add('a', 4ms);
  const auto samples = Sampler(operations, *this, 1).rounds(1ns, {1000}, ranks).front();
  EXPECT_EQ(samples.size(), least_rounds + 2);  // rank 0 decides, whatever our own budget
  EXPECT_THAT(seconds_of(samples), testing::Each(testing::DoubleEq(0.004)));
  EXPECT_GE(time, 800ms);
}

TEST_F(ScriptedSampler, TheRaceFindsTheFastestInNoiseAndWithinItsBudget) {
  std::mt19937_64 random(1);
  for (int arm = 0; arm < 19; ++arm) {
    add(
        'a',
        [&random, arm] {
          return Nanoseconds((arm == 11 ? 2000000 : 2300000 + 40000 * arm) + random() % 300000);
        },
        3ms);
  }
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const auto start = time;
    EXPECT_EQ(Sampler(operations, *this, seed).race(750ms), 11);
    EXPECT_LT(time - start, 850ms);
  }
}

TEST_F(ScriptedSampler, TheRaceKeepsArmZeroUnlessAnotherIsReallyFaster) {
  for (const auto cost : {3030us, 3000us, 3010us, 3020us}) add('a', cost);
  EXPECT_EQ(Sampler(operations, *this, 1).race(750ms), 0);
  add('b', 2800us);
  EXPECT_EQ(Sampler(operations, *this, 1).race(750ms), 4);
}

TEST_F(ScriptedSampler, AnInterruptedSampleIsTakenAgainWithinItsRound) {
  int runs = 0;
  add('a', [&] { return ++runs % 4 == 0 ? 2ms + preempt(3ms) : 2ms; });
  add('b', 5ms);
  Sampler sampler(operations, *this, 1);
  const auto samples = sampler.rounds(1h, {30}, alone);
  EXPECT_THAT(seconds_of(samples[0]), testing::AllOf(testing::SizeIs(30), testing::Each(0.002)));
  EXPECT_EQ(samples[1].size(), 30);
  EXPECT_EQ(sampler.samples_set_aside(0), 10);
  EXPECT_EQ(sampler.samples_set_aside(1), 0);
}

TEST_F(ScriptedSampler, ARunThatIsAlwaysInterruptedLosesTheWaitOnlyIfItsWorkStoodStill) {
  add('a', [&] { return 15ms + preempt(12ms); }).sole_worker = true;
  add('b', [&] { return 15ms + preempt(12ms); });
  Sampler sampler(operations, *this, 1);
  const auto samples = sampler.rounds(1h, {20}, alone);
  EXPECT_THAT(seconds_of(samples[0]), testing::Each(testing::DoubleNear(0.015, 1e-12)));
  EXPECT_THAT(seconds_of(samples[1]), testing::Each(testing::DoubleNear(0.027, 1e-12)));
  EXPECT_TRUE(std::ranges::all_of(samples[0], &Sample::interrupted));
  EXPECT_EQ(sampler.samples_set_aside(0), 2);
}

TEST_F(ScriptedSampler, LostTimeComesOffTheStageThatLostIt) {
  auto& operation = add('a', 0ms);
  operation.stages = {Stage::device, Stage::copy, Stage::strip};
  operation.host_only = operation.sole_worker = true;
  Nanoseconds copy_turn{};
  operation.run = [&](Stopwatch& watch) {
    time += 5ms + preempt(9ms), watch.lap(Stage::device);
    time += 3ms + preempt(copy_turn), watch.lap(Stage::copy);
    time += 1ms, watch.lap(Stage::strip);
  };
  EXPECT_FALSE(rounds(1ns)[0][0].interrupted());
  copy_turn = 4ms;
  const Sample sample = rounds(1ns)[0][0];
  EXPECT_TRUE(sample.interrupted());
  EXPECT_DOUBLE_EQ(sample.seconds, 0.004);
  EXPECT_DOUBLE_EQ(sample.stage_seconds[static_cast<std::size_t>(Stage::copy)], 0.003);
}

TEST_F(ScriptedSampler, FreeingTheBuffersCountsAsTheDestination) {
  auto& operation = add('a', 0ms);
  operation.run = [this](Stopwatch& watch) { time += 3ms, watch.lap(Stage::destination); };
  operation.stages = {Stage::destination};
  operation.free_buffers = [this] { time += 2ms; };
  operation.release = [this] { time += 50ms; };
  const Sample sample = rounds(1ns)[0][0];
  EXPECT_DOUBLE_EQ(sample.seconds, 0.005);
  EXPECT_DOUBLE_EQ(sample.stage_seconds[static_cast<std::size_t>(Stage::destination)], 0.005);
}

TEST_F(ScriptedSampler, EachArmIsObservedOnceAtNoExtraRun) {
  add('s', 100us);
  add('L', 5ms);
  const auto observe = [&](std::size_t, const std::function<void()>& run) { log += '(', run(), log += ')'; };
  Sampler(operations, *this, 1, {.observe_once = observe}).rounds(1ns, {10}, alone);
  EXPECT_EQ(std::ranges::count(log, '('), 2);
  EXPECT_THAT(log, testing::AllOf(testing::HasSubstr(".(s).s"), testing::HasSubstr(".(L)")));
  EXPECT_EQ(std::ranges::count(log, 'L'), 1 + least_rounds);
}

TEST_F(ScriptedSampler, ContendersThatHaveLostGiveUpTheirTimeOnlyWhereItIsShort) {
  add('z', 90ms);
  for (const int ms : {20, 60, 21, 23, 22, 50}) add('c', std::chrono::milliseconds(ms));
  const auto counts = [&](Nanoseconds budget) {
    std::vector<std::size_t> taken;
    for (const auto& arm :
         Sampler(operations, *this, 1).rounds(budget, {.most = 40, .first_contender = 1}, alone))
      taken.push_back(arm.size());
    return taken;
  };
  EXPECT_THAT(counts(1h), testing::Each(40));
  EXPECT_THAT(counts(5s), testing::ElementsAre(22, 22, 6, 22, 22, 22, 6));
  EXPECT_THAT(counts(1ns), testing::ElementsAre(6, 6, 1, 6, 1, 6, 1));
}

TEST_F(ScriptedSampler, TheLosersOfATrialStopEarlyOnlyWhereTimeIsShort) {
  for (const char name : {'a', 'b', 'c'}) add(name, 49ms);
  const auto counts = [&](Nanoseconds budget) {
    std::vector<std::size_t> taken;
    for (const auto& arm : Sampler(operations, *this, 1).rounds(budget, {.losers = {1}}, alone))
      taken.push_back(arm.size());
    return taken;
  };
  EXPECT_THAT(counts(1100ms), testing::Each(6));
  EXPECT_THAT(counts(1000ms), testing::ElementsAre(7, 3, 7));
}

TEST_F(ScriptedSampler, LongRunsGoWithoutAWarmUpWhereTimeIsShortAndNothingStartsSlowly) {
  for (const char name : {'A', 'B'}) add(name, 50ms).sole_worker = true;
  add('s', 100us).sole_worker = true;
  const auto warm_ups = [&](Nanoseconds budget) {
    Sampler sampler(operations, *this, 1);
    EXPECT_THAT(sampler.rounds(budget, {least_rounds}, alone), testing::Each(testing::SizeIs(least_rounds)));
    return std::vector{sampler.warm_ups(0), sampler.warm_ups(1), sampler.warm_ups(2)};
  };
  EXPECT_THAT(warm_ups(2s), testing::ElementsAre(1, 1, 2));
  EXPECT_THAT(warm_ups(1s), testing::ElementsAre(1, 0, 2));
  operations.back().sole_worker = false;
  EXPECT_THAT(warm_ups(1s), testing::ElementsAre(1, 1, 2));
}

TEST_F(ScriptedSampler, ProgressFollowsTheRoundsWhereTheyOverrunTheBudget) {
  add('a', 50ms);
  std::vector<double> shown;
  Sampler(operations, *this, 1, {.progress = [&](double done) { shown.push_back(done); }})
      .rounds(1ns, {}, alone);
  EXPECT_THAT(shown, testing::ElementsAre(0, 1.0 / 6, 2.0 / 6, 3.0 / 6, 4.0 / 6, 5.0 / 6));
}

}  // namespace
}  // namespace readbench
