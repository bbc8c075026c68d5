// What `sweep`, `ceiling` and `padding` conclude, on scripted samples.
#include <gmock/gmock.h>

#include "benches/catalogue.hpp"
#include "dispatch/soft_device.hpp"
#include "questions/ceiling/ceiling.hpp"
#include "questions/padding/padding.hpp"
#include "questions/scripted_arms.hpp"
#include "questions/sweep/sweep.hpp"

namespace readbench {
namespace {

const Question& square_tensor() {
  static const Question question{.scenario = {.workload = {.shape = {1024, 1024}}}};
  return question;
}

struct SweepScript {
  double device_command_seconds = 0;
  double host_command_seconds = 2e-7;
  double noise = 0.01;
  double luck = 1;  // speeds up one batched point for no reason
};

Answer scripted_sweep(const SweepScript& script) {
  const SweepPlan plan{{1, 4}, {Mode::per_core, Mode::batched, Mode::gather}, 2097152, 4};
  std::vector<Arm> arms;
  const auto add = [&](const std::string& name, Mode mode, std::size_t cores, double bytes) {
    const double commands = mode == Mode::gather ? 1 : static_cast<double>(cores);
    const double luck = name == "total-batched-4" ? script.luck : 1;
    arms.push_back(
        scripted_arm(Case{&dispatch_readback()}.with(axis::mode, mode).with(axis::cores, cores).as(name),
                     (script.host_command_seconds * commands + 1e-10 * bytes) / luck,
                     {{"moved_bytes", bytes}, {"device_share(s)", commands * script.device_command_seconds}},
                     script.noise));
  };
  for (const auto cores : plan.cores) {
    for (const auto mode : plan.modes) {
      add(point_name(Series::total, mode, cores), mode, cores, 2097152);
      add(point_name(Series::shard, mode, cores), mode, cores, 2048.0 * static_cast<double>(cores));
    }
  }
  add("control", Mode::per_core, 4, 2097152);
  return answer_of(find_command_cost({square_tensor()}, plan, arms, {SoftDevice::description()}));
}

TEST(Sweep, CountsTheDevicesCommandsAndTellsNoiseFromNoGain) {
  EXPECT_THAT(scripted_sweep({}).headline, testing::HasSubstr("Batching would not help"));
  EXPECT_THAT(scripted_sweep({.device_command_seconds = 0.01}).headline,
              testing::HasSubstr("gather is 4.00x faster"));
  const Answer noisy = scripted_sweep({.host_command_seconds = 2e-6, .noise = 0.5});
  EXPECT_THAT(noisy.headline, testing::HasSubstr("too noisy to tell"));
  EXPECT_EQ(noisy.json["verdict"]["batching_helps"], false);
}

TEST(Sweep, ASmallGainCountsOnlyIfTheCommandsCanAccountForIt) {
  EXPECT_THAT(scripted_sweep({.luck = 1.09}).headline, testing::HasSubstr("Batching would not help"));
  EXPECT_THAT(scripted_sweep({.noise = 0.5}).headline, testing::HasSubstr("Batching would not help"));
  EXPECT_THAT(scripted_sweep({.host_command_seconds = 5e-6, .noise = 0}).headline,
              testing::HasSubstr("gather is 1.07x"));
  EXPECT_THAT(scripted_sweep({.luck = 1.5}).headline, testing::HasSubstr("batched is 1.5"));
}

// A megabyte at each rate.
Arm copying_at(const Benchmark& benchmark, const std::string& name, double gbps) {
  return scripted_arm(Case{&benchmark}.as(name), 1e-3 / gbps, {}, 0);
}

CeilingArms scripted_kernels() {
  return {.kernels = {copying_at(hugepage_copy(), "memcpy", 7), copying_at(hugepage_copy(), "control", 11),
                      copying_at(hugepage_copy(), "auto", 10), copying_at(hugepage_read(), "read", 20),
                      copying_at(hugepage_write(), "write", 20)}};
}

TEST(Ceiling, AFigureAboveItGetsAComment) {
  const auto headline = [](double rate) {
    return answer_of(find_ceiling({.question = square_tensor(), .observed = {{rate, true}}},
                                  scripted_kernels(), {}))
        .headline;
  };
  EXPECT_THAT(headline(5e9), testing::EndsWith("is 50% of that ceiling."));
  EXPECT_THAT(headline(15.5e9), testing::HasSubstr("155% of that ceiling, so it is not this copy"));
}

TEST(Ceiling, ARealDevicesFigureIsHeldAgainstItsLink) {
  CeilingArms arms = scripted_kernels();
  for (const auto& [memory, gbps] : {std::pair{HostMemory::pinned, 26.0}, {HostMemory::pageable, 12.0}}) {
    arms.link.push_back(copying_at(dispatch_link(), "link-" + host_memory_names(memory), gbps));
    arms.link.back().measured = arms.link.back().measured.with(axis::host_memory, memory);
  }
  const auto observed =
      *find_ceiling({.question = square_tensor(), .observed = {{13e9, true}}}, arms, {}).observed;
  EXPECT_TRUE(observed.against_link);
  EXPECT_NEAR(observed.fraction, 0.5, 1e-9);
  EXPECT_THAT(observed.reproduced_by, testing::ElementsAre(testing::Field(&Likeness::name, "link-pageable")));
}

TEST(Padding, ItsHeadlineAndBudgetStopAtTheLink) {
  const Case baseline = square_tensor().readback(square_tensor().scenario);
  const auto arm = [&](const std::string& name, double ms, double link_ms) {
    return scripted_arm(baseline.as(name), ms / 1e3, {{"device_share(s)", link_ms / 1e3}}, 0);
  };
  const auto find = [&](double link_ms, double packed_link_ms) {
    return find_best_strategy(
        {square_tensor()},
        {arm("strip-after", 8, link_ms), arm("control", 8, link_ms), arm("padded", 6, link_ms),
         arm("strip-fused", 1, link_ms), arm("device-packed", 2, packed_link_ms)},
        {.fitted_on = {square_tensor().scenario.workload, square_tensor().scenario.workload}}, {});
  };
  EXPECT_THAT(answer_of(find(0, 0)).findings.at(0), testing::HasSubstr("strip-fused: 1.00 ms, 8.00x faster"));
  const auto capped = find(4, 1);
  EXPECT_THAT(answer_of(capped).findings.at(0), testing::HasSubstr("device-packed: 2.00 ms, 4.00x faster"));
  EXPECT_NEAR(capped.budget->over_rival_seconds, 2e-3, 1e-9);
  EXPECT_THAT(answer_of(find(20, 20)).findings.at(0), testing::HasSubstr("The device's share is the larger"));
}

}  // namespace
}  // namespace readbench
