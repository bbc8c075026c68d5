#include "harness/measure.hpp"

#include <malloc.h>
#include <sched.h>

#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "benches/library_calls.hpp"
#include "harness/rank_merge.hpp"
#include "harness/trace_file.hpp"
#include "host/memory.hpp"
#include "scenario/workload_name.hpp"
#include "support/errors.hpp"

namespace readbench {
namespace {

TEST(Cases, AreNamedByTheirAxesAndLateOnesShowOnlyOffTheirDefault) {
  const Case copy = Case{&hugepage_copy()}.with(axis::pages, Pages::huge_2m).with(axis::kernel, "auto");
  EXPECT_EQ(copy.name(),
            "hugepage/copy/bytes:21626880/pages:2m/kernel:auto/cache:cold/dest:reused/threads:1");
  EXPECT_EQ(copy.with(axis::offset, 16).as("x").name(), copy.name() + "/offset:16/arm:x");
  EXPECT_EQ(Case{&dispatch_launch()}.with(axis::device, {"cuda", 1}).name(), "dispatch/launch/device:cuda-1");
}

TEST(Cases, AValueThatOnlySomeBenchmarksTakeGoesToThose) {
  Benchmark fussy = dispatch_generate();
  fussy.name = "fussy";
  fussy.axes.front().read = [](std::string_view) -> AxisValue { throw UsageError("no"); };
  const AxisChoices chosen{{"cores", {"8"}}, {"mode", {"gather"}}};
  EXPECT_EQ(expand_cases({&fussy, &dispatch_generate()}, chosen).size(), 1);
  EXPECT_EQ(error_text<UsageError>([&] { expand_cases({&fussy}, chosen); }), "the axis cores: no");
}

TEST(Cases, ExpandOnceForEachValueWithinTheLimit) {
  const auto cases =
      expand_cases({&dispatch_generate()}, {{"cores", {"8", "08", "2"}}, {"mode", {"GATHER"}}});
  ASSERT_EQ(cases.size(), 2);
  EXPECT_EQ(cases[1].name(), "dispatch/generate/cores:2/mode:gather");
  EXPECT_THAT(error_text<UsageError>([] { expand_cases({&dispatch_generate()}, {{"bytes", {"1"}}}); }),
              testing::HasSubstr("cores, mode"));
  std::vector<std::string> many;
  for (int i = 1; i <= 400; ++i) many.push_back(std::to_string(i));
  EXPECT_THAT(
      error_text<UsageError>([&] { expand_cases({&hugepage_copy()}, {{"bytes", many}, {"threads", many}}); }),
      testing::HasSubstr("100,000"));
}

std::vector<Result> measure_briefly(const std::vector<Case>& cases, const Settings& settings = {}) {
  Ranks alone;
  RunContext context(settings, alone);
  return measure(context, cases, {Nanoseconds{1}});
}

bool is_glibcs_allocator() {
  const auto before = mallinfo2();
  const std::vector<char> block(20000);
  return mallinfo2().uordblks != before.uordblks && block.front() == 0;
}

TEST(Measure, ThreadsThatCopyTogetherAreEachSeenOnTheirOwnCpu) {
  if (allowed_cpus().size() < 2) GTEST_SKIP() << "one CPU";
  const Case copy =
      Case{&hugepage_copy()}.with(axis::bytes, 100001).with(axis::threads, 2).with(axis::pieces, 5);
  const StepRows record = measure_briefly({copy}).front().record;
  EXPECT_EQ(record.at("threads_pinned"), 2);
  EXPECT_LT(record.at("cpu_min"), record.at("cpu_max"));
  EXPECT_EQ(record.at("verified_bytes"), 100001);
  EXPECT_LE(record.at("thread_time_min(s)"), record.at("thread_time_max(s)"));
}

TEST(Measure, PeakMemoryIsEachArmsOwnAndFaultsAreCounted) {
  const Case reused = Case{&hugepage_copy()}.with(axis::bytes, 16 * mib);
  Ranks alone;
  RunContext context({}, alone);
  // With time to spare, each arm is warmed up. Otherwise its peak would hold TSan's shadow of its buffer.
  const auto results = measure(context, std::vector{reused.with(axis::dest, Dest::fresh), reused},
                               {.budget = std::chrono::hours(1), .rounds = {.most = least_rounds}});
  if (!results[0].record.find("peak_memory_bytes")) GTEST_SKIP() << "/proc/self/clear_refs cannot be written";
  const auto growth = [](const StepRows& record) {
    return (record.at("peak_memory_bytes") - record.at("setup_memory_bytes")) / mib;
  };
  EXPECT_GT(growth(results[0].record), 15);
  EXPECT_LT(growth(results[1].record), 2);
  EXPECT_GE(results[0].record.at("page_faults"), 8 + results[1].record.at("page_faults"));
}

TEST(Measure, ArmsHoldOnlyTheirOwnBuffersAndLeaveEachOthersAllocatorAlone) {
  const Case copy = Case{&hugepage_copy()}.with(axis::bytes, 8 * mib);
  std::vector cases{copy.with(axis::dest, Dest::vector).with(axis::bytes, 200 * kib)};
  for (const Dest dest : {Dest::vector, Dest::malloc, Dest::pool, Dest::huge})
    cases.push_back(copy.with(axis::dest, dest));
  if (transparent_mode() == "never") cases.pop_back();
  if (!is_glibcs_allocator()) GTEST_SKIP() << "a sanitizer's allocator holds freed memory back";
  const auto before = MemoryMark().setup_bytes().value_or(0);
  for (const auto& result : measure_briefly(cases)) {
    EXPECT_LT(result.record.at("page_faults"), 4) << result.record.step;
    // The sources, and one destination.
    EXPECT_LT(result.record.find("peak_memory_bytes").value_or(0), before + 25 * mib) << result.record.step;
  }
}

TEST(Measure, AProgramsHeapRecyclesTwoVectorsOfLikeSizeAndABareLoopsDoesNot) {
  if (!is_glibcs_allocator()) GTEST_SKIP() << "a sanitizer's allocator holds freed memory back";
  const Case read = Case{&padding_readback()}
                        .with(axis::workload, parse_workload("1024x1024-bf16-tile-a32-interleaved-8x8"))
                        .with(axis::dest, Dest::vector);
  for (const auto& arm : measure_briefly({read.as("baseline"), read.as("control")}))
    EXPECT_LT(arm.record.at("page_faults"), 1);
  EXPECT_GE(measure_briefly({read}).front().record.at("page_faults"), 1);
}

TEST(Measure, AMeshsBytesAndCommandsAreTotalsAndItsDevicesWorkAtOnce) {
  Ranks alone;
  RunContext context({.share = {.link_rate = 1e6, .command_seconds = 1e-3}}, alone);
  const Case read = Case{&padding_readback()}
                        .with(axis::workload, parse_workload("64x64-bf16-tile-a32-height-2x1-m2x3-along_0_1"))
                        .with(axis::dest, Dest::vector);
  const std::vector cases{read.with(axis::strip, StripPass::ttnn),
                          read.with(axis::strip, StripPass::to_torch), read};
  for (const auto& result : measure(context, cases, {Nanoseconds{1}})) {
    EXPECT_EQ(result.record.at("moved_bytes"), 6 * 8192);
    EXPECT_EQ(result.record.at("commands"), 6 * 2);
    EXPECT_DOUBLE_EQ(result.record.at("device_share(s)"), 8192 / 1e6 + 2 * 1e-3);
    EXPECT_GT(result.record.at("join_time(s)"), 0);
  }
}

TEST(Measure, AJoinAndItsMemcpyEachDeliverTheWholeTensor) {
  const Case join =
      Case{&padding_join()}
          .with(axis::workload, parse_workload("40x50-bfloat8_b-tile-a32-interleaved-8x8-m2x3-along_none_1"))
          .with(axis::to, HostType::f32);
  for (const auto& result : measure_briefly({join, join.with(axis::call, Call::memcpy)}))
    EXPECT_EQ(result.record.at("verified_bytes"), 40 * 150 * 4);
}

TEST(Measure, ARateLeavesOutPaddingThatWasNeverRead) {
  Benchmark skipping = hugepage_copy();
  skipping.build = [](CaseSetup& setup) {
    Operation operation = hugepage_copy().build(setup);
    operation.traffic = Traffic{32000, 1000, true};
    return operation;
  };
  const StepRows rows = measure_briefly({Case{&skipping}.with(axis::bytes, 1000)}).front().record;
  EXPECT_EQ(rows.at("moved_bytes"), 32000);
  EXPECT_EQ(rows.at("moved(GB/s)"), rows.at("useful(GB/s)"));
}

TEST(Calibration, OneRaceServesStandInsThatAreAlike) {
  Ranks alone;
  RunContext context({}, alone);
  const Case read = Case{&dispatch_readback()}.with(axis::kernel, "auto").with(axis::cores, 2);
  measure(context, std::vector{read.with(axis::bytes, 70000), read.with(axis::bytes, 90000)},
          {Nanoseconds{1}});
  EXPECT_EQ(context.calibrated.size(), 1);
  measure(
      context,
      std::vector{read.with(axis::bytes, 70000).with(axis::dest, Dest::fresh), read.with(axis::bytes, 9000)},
      {Nanoseconds{1}});
  EXPECT_EQ(context.calibrated.size(), 3);
}

TEST(RunContext, AHostIsBusyOnceOthersTakeMuchOfTheTimeAndNotAfterOneTurn) {
  using namespace std::chrono_literals;
  Ranks alone;
  RunContext context({}, alone);
  context.account({.sampling = 10ms, .lost = 5ms});
  context.account({.sampling = 10s, .lost = 500ms});
  EXPECT_FALSE(context.busy_host());
  context.account({.sampling = 400ms, .lost = 200ms});
  EXPECT_TRUE(context.busy_host());
  EXPECT_THAT(context.warnings(), testing::ElementsAre(testing::HasSubstr("the host is busy")));
}

TEST(Measure, AThreadThatLosesItsPinIsReportedAndFailsStrict) {
  const auto cpus = allowed_cpus();
  if (cpus.size() < 2) GTEST_SKIP() << "one CPU";
  Benchmark unpinning = dispatch_generate();
  unpinning.build = [&](CaseSetup& setup) {
    cpu_set_t all{};
    for (const int cpu : cpus) CPU_SET(cpu, &all);
    sched_setaffinity(0, sizeof all, &all);
    return dispatch_generate().build(setup);
  };
  const Result result = measure_briefly({{&unpinning}}).front();
  EXPECT_EQ(result.record.at("threads_pinned"), 0);
  EXPECT_THAT(result.placement_faults, testing::Contains(testing::HasSubstr("did not stay pinned")));
  EXPECT_THAT(error_text<Failure>([&] { measure_briefly({{&unpinning}}, {.strict = true}); }),
              testing::HasSubstr("placement is not verified"));
}

TEST(Ranks, ARoundTakesItsSlowestRankAndPlacementItsWorst) {
  struct TwoRanks : Ranks {
    std::vector<std::string> exchange(const std::string& mine) override {
      auto other = nlohmann::json::parse(mine);
      other["seconds"] = {5.0, 1.0, 5.0};
      other["rows"].update(
          {{"time(s)", 5.0}, {"threads_pinned", 0}, {"peak_memory_bytes", 900}, {"source_node", 1}});
      other["faults"] = {"a thread did not stay pinned"};
      return {mine, other.dump()};
    }
  } ranks;
  Result result{.seconds = {2, 3, 2}};
  result.record.add("threads_pinned", 1);
  result.record.add("peak_memory_bytes", 100);
  result.record.add("source_node", 0);
  merge_ranks(result, {.threads = {{.wanted = 3, .seen = {3}}}}, ranks);
  EXPECT_THAT(result.seconds, testing::ElementsAre(5, 3, 5));
  const std::map<std::string, double> expected{{"ranks", 2},
                                               {"time_min(s)", 2},
                                               {"time_max(s)", 5},
                                               {"threads_pinned", 0},
                                               {"threads_pinned_min", 0},
                                               {"threads_pinned_max", 1},
                                               {"peak_memory_bytes", 900},
                                               {"peak_memory_bytes_min", 100},
                                               {"peak_memory_bytes_max", 900},
                                               {"ranks_sharing_cpu", 2}};
  std::map<std::string, double> rows;
  for (const auto& row : result.record.measurements) rows[row.name] = row.value;
  EXPECT_EQ(rows, expected);
  EXPECT_THAT(result.placement_faults, testing::ElementsAre(testing::StartsWith("on rank 1, a thread"),
                                                            testing::StartsWith("ranks 0, 1 share CPU 3")));
}

TEST(Trace, AZoneIsRecordedOnlyWhileASinkIsSetAndEndsWithAnError) {
  SpanRecorder recorder;
  EXPECT_EQ(zones::zone(zones::Track::host, "off", [] { return 7; }), 7);
  zones::active_sink = &recorder;
  EXPECT_THROW(zones::zone(zones::Track::host, "outer",
                           [] { zones::zone(zones::Track::host, "inner", [] { throw Failure("x"); }); }),
               Failure);
  zones::active_sink = nullptr;
  const auto spans = recorder.spans()[0];
  ASSERT_EQ(spans.size(), 2);
  EXPECT_TRUE(spans[0].start <= spans[1].start && spans[1].start <= spans[1].end &&
              spans[1].end <= spans[0].end);
  EXPECT_EQ(nlohmann::json::parse(
                chrome_trace({{"a \"name\"", recorder.spans()}}))["traceEvents"][0]["args"]["name"],
            "a \"name\"");
}

}  // namespace
}  // namespace readbench
