// What `sweep`, `ceiling` and `padding` conclude, on scripted samples.
#include <gmock/gmock.h>

#include <functional>
#include <tuple>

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
              testing::HasSubstr("With gather they take 10.0 ms, 4.00x faster"));
  const Answer noisy = scripted_sweep({.host_command_seconds = 2e-6, .noise = 0.5});
  EXPECT_THAT(noisy.headline, testing::HasSubstr("too noisy to tell"));
  EXPECT_EQ(noisy.json["verdict"]["batching_helps"], false);
}

TEST(Sweep, TheFitsDecideWhereOnePairOfPointsIsTooNoisy) {
  EXPECT_EQ(scripted_sweep({.host_command_seconds = 3e-5, .noise = 0.5}).json["verdict"]["batching"],
            "helps");
}

TEST(Sweep, WithholdsACostWhereNoLineFits) {
  EXPECT_NEAR(scripted_sweep({}).json["verdict"]["per_command_s"].get<double>(), 2e-7, 1e-8);
  const Answer bent = scripted_sweep({.luck = 6});
  EXPECT_TRUE(bent.json["verdict"]["modes"]["batched"]["per_command_s"].is_null());
  EXPECT_THAT(bent.details.text(), testing::ContainsRegex("batched +no line fits"));
}

// Each copy costs its mode's time for a piece of that size.
ModeMap scripted_map(const std::function<double(Mode, double bytes)>& piece_seconds, double noise = 0.02) {
  const auto measure = [&](const std::vector<Case>& cases, double /*portion*/) {
    std::vector<Arm> arms;
    for (const auto& measured : cases) {
      const auto count = static_cast<double>(measured[axis::cores]);
      const double bytes = static_cast<double>(measured[axis::bytes]) / count;
      arms.push_back(scripted_arm(measured, count * piece_seconds(measured[axis::mode], bytes), {}, noise));
      arms.back().seconds.resize(10);
    }
    return arms;
  };
  const auto why_not = [](const Case& measured) {
    return measured[axis::mode] > Mode::batch_api ? std::optional<std::string>("no") : std::nullopt;
  };
  return map_modes({&dispatch_readback()}, {16}, {}, {why_not, measure});
}

TEST(ModeMap, FindsAPlantedCliffWithinAQuarterOfItsSize) {
  for (const double cliff : {700.0, 4100.0, 28.0 * 1024, 200e3, 1.5e6}) {
    const ModeMap map = scripted_map([&](Mode mode, double bytes) {
      const double fast = 1e-7 + bytes / 40e9;
      if (mode == Mode::batch_api) return bytes < cliff ? 6 * fast : fast;
      return mode == Mode::gather ? 2 * fast : 9 * fast;
    });
    ASSERT_EQ(map.crossovers.size(), 1) << cliff;
    const auto& [count, bytes, below, above, tie_above] = map.crossovers.front();
    EXPECT_EQ(std::tuple(count, below, above), std::tuple(16, Mode::gather, Mode::batch_api));
    EXPECT_NEAR(static_cast<double>(bytes) / cliff, 1, 0.25);
    EXPECT_THAT(map.cells, testing::Each(testing::Field(&MapCell::sure, true)));
    EXPECT_THAT(map.left_out, testing::ElementsAre(Mode::graph, Mode::gather_mapped));
    EXPECT_EQ(map.arms.size(), 4 * map.cells.size());
  }
}

TEST(ModeMap, ATieIsNotSureGoesToTheSimplestModeAndIsNoCrossover) {
  const ModeMap map = scripted_map(
      [](Mode mode, double bytes) { return bytes * (mode == Mode::per_core ? 3e-10 : 1e-10); }, 0.08);
  EXPECT_THAT(map.cells, testing::Each(testing::AllOf(testing::Field(&MapCell::sure, false),
                                                      testing::Field(&MapCell::mode, Mode::batched))));
  EXPECT_THAT(map.crossovers, testing::IsEmpty());
}

TEST(ModeMap, ATieAtOneSizeMakesNoThreshold) {
  const ModeMap map = scripted_map([](Mode mode, double bytes) {
    return bytes * (mode == Mode::gather || (mode == Mode::batched && bytes == 4096) ? 1e-10 : 3e-10);
  });
  EXPECT_THAT(map.cells, testing::Each(testing::Field(&MapCell::mode, Mode::gather)));
  EXPECT_FALSE(map.cells[2].sure);
  EXPECT_THAT(map.crossovers, testing::IsEmpty());
}

TEST(Sweep, ASmallGainCountsOnlyIfTheCommandsCanAccountForIt) {
  EXPECT_THAT(scripted_sweep({.luck = 1.09}).headline, testing::HasSubstr("Batching would not help"));
  EXPECT_THAT(scripted_sweep({.noise = 0.5}).headline, testing::HasSubstr("Batching would not help"));
  EXPECT_THAT(scripted_sweep({.host_command_seconds = 5e-6, .noise = 0}).headline,
              testing::ContainsRegex("With gather .*1.07x"));
  EXPECT_THAT(scripted_sweep({.luck = 1.5}).headline, testing::ContainsRegex("With batched .*1.5.x"));
}

// A megabyte at each rate.
Arm copying_at(const Benchmark& benchmark, const std::string& name, double gbps) {
  return scripted_arm(Case{&benchmark}.as(name), 1e-3 / gbps, {}, 0);
}

CeilingArms scripted_kernels() {
  return {.kernels = {copying_at(hugepage_copy(), "memcpy", 7), copying_at(hugepage_copy(), "control", 11),
                      copying_at(hugepage_copy(), "auto", 10), copying_at(hugepage_copy(), "library", 9),
                      copying_at(hugepage_read(), "read", 20), copying_at(hugepage_write(), "write", 20)}};
}

TEST(Ceiling, AFigureAboveItGetsAComment) {
  const auto headline = [](double rate) {
    return answer_of(find_ceiling({.question = square_tensor(), .observed = {{rate, true}}},
                                  scripted_kernels(), {}))
        .findings.back();
  };
  EXPECT_THAT(headline(5e9), testing::EndsWith("is 50% of that ceiling."));
  EXPECT_THAT(headline(15.5e9), testing::HasSubstr("155% of that ceiling, so it is not this copy"));
}

TEST(Ceiling, ARealDevicesFigureIsHeldAgainstItsLink) {
  CeilingArms arms = scripted_kernels();
  for (const auto& [memory, gbps] : {std::pair{HostMemory::pinned, 26.0}, {HostMemory::pageable, 12.0}}) {
    Arm& arm =
        arms.link.ways.emplace_back(copying_at(dispatch_link(), "link-" + host_memory_names(memory), gbps));
    arm.measured = arm.measured.with(axis::host_memory, memory);
  }
  const auto observed =
      *find_ceiling({.question = square_tensor(), .observed = {{13e9, true}}}, arms, {}).observed;
  EXPECT_TRUE(observed.against_link);
  EXPECT_NEAR(observed.fraction, 0.5, 1e-9);
  EXPECT_THAT(observed.reproduced_by, testing::ElementsAre(testing::Field(&Likeness::name, "link-pageable")));
}

TEST(Ceiling, FindsTheLinksHalfPeakAndWhenPinningHasPaid) {
  // A copy takes 10 us and then runs at 20 GB/s into pinned memory, or at half of that into pageable.
  const auto copy = [](const std::string& name, std::size_t bytes, HostMemory memory) {
    const auto size = static_cast<double>(bytes);
    return scripted_arm(Case{&dispatch_link()}.with(axis::host_memory, memory).as(name),
                        1e-5 + size / (memory == HostMemory::pinned ? 20e9 : 10e9), {{"moved_bytes", size}},
                        0);
  };
  const auto buffer = [](double seconds) {
    return scripted_arm({&hugepage_acquire()}, seconds, {{"release_time(s)", seconds / 4}}, 0);
  };
  LinkArms arms{.ways = {copy("link-to-host-pinned", 200000000, HostMemory::pinned),
                         copy("link-to-host-pageable", 200000000, HostMemory::pageable)},
                .buffers = {buffer(0.04), buffer(0.1)}};
  for (std::size_t bytes = 4; bytes < 200000000; bytes *= 4)
    arms.sizes.insert(arms.sizes.end(),
                      {copy("", bytes, HostMemory::pinned), copy("", bytes, HostMemory::pageable)});
  const LinkFinding link = find_link(arms);
  EXPECT_NEAR(static_cast<double>(link.half_peak_bytes.value_or(0)), 200000, 1000);
  EXPECT_NEAR(link.round_trip_seconds.value_or(0), 1e-5, 1e-8);
  EXPECT_EQ(link.pin_break_even_reuses, 8);  // 75 ms more to get and release, and 10 ms less for each read

  arms.ways.back().seconds = arms.ways.front().seconds;
  EXPECT_FALSE(find_link(arms).pin_break_even_reuses);
}

TEST(Padding, PromisesNothingOfAFrameThatARoundTripOutweighs) {
  const Scenario scenario = square_tensor().scenario;
  const auto arm = [&](const std::string& name, double us) {
    return scripted_arm(square_tensor().readback(scenario).as(name), us / 1e6, {}, 0);
  };
  const Answer answer = answer_of(find_best_strategy(
      {square_tensor()}, {arm("strip-after", 2), arm("control", 2), arm("device-packed", 1)},
      {.fitted_on = {scenario.workload, scenario.workload}}, {.device = SoftDevice::description()}));
  EXPECT_EQ(answer.json["verdict"]["best"], "strip-after");
  EXPECT_THAT(text_of(answer), testing::AllOf(testing::HasSubstr("one round trip"),
                                              testing::Not(testing::HasSubstr("device-packed"))));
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
  EXPECT_THAT(answer_of(find(0, 0)).findings.at(1), testing::HasSubstr("wins nothing over strip-fused"));
  const auto capped = find(4, 1);
  EXPECT_THAT(answer_of(capped).findings.at(0), testing::HasSubstr("device-packed: 2.00 ms, 4.00x faster"));
  EXPECT_NEAR(capped.budget->over_rival_seconds, 2e-3, 1e-9);
  EXPECT_THAT(answer_of(find(20, 20)).findings.at(0), testing::HasSubstr("The device's share is the larger"));
}

}  // namespace
}  // namespace readbench
