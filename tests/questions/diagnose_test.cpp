// The verdict of `diagnose`, and what it says, on scripted samples.
#include "questions/diagnose/diagnose.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "dispatch/soft_device.hpp"
#include "questions/scripted_arms.hpp"

namespace readbench {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Diagnosis : public testing::Test {
 protected:
  struct Scripted {
    double ms = 0;
    std::map<std::string, double> rows;
    double noise = 0.02;
  };

  // Arms that are not named take the baseline's time. `chain` names the fixes that the trials found to help
  // one after another.
  DiagnoseFinding find(std::map<std::string, Scripted> script, const std::vector<std::string>& chain = {}) {
    const auto measure = [&](const std::vector<Case>& cases, bool is_trial) {
      std::vector<Arm> arms;
      for (const auto& measured : cases) {
        const bool named = !is_trial && script.contains(measured.arm);
        auto [ms, rows, noise] = script.at(named ? measured.arm : "baseline");
        const double bytes = rows.try_emplace("moved_bytes", scenario.workload.moved_bytes()).first->second;
        if (scenario.share.link_rate) rows.try_emplace("device_share(s)", scenario.share.seconds(bytes, 1));
        arms.push_back(scripted_arm(measured, ms / 1e3, rows, noise));
      }
      return arms;
    };
    DiagnosePlan plan = plan_diagnose(
        options.question, {.why_not = [](const Case&) { return std::nullopt; },
                           .measure = [&](const auto& cases, double) { return measure(cases, true); }});
    plan.chain.clear();
    for (const auto& name : chain)
      plan.chain.push_back(*std::ranges::find(plan.fixes, name, &PlannedFix::name));
    return find_bottleneck(options, plan, measure(plan.cases(), false), {.device = device});
  }

  static std::string outcome(const DiagnoseFinding& finding) {
    const auto& fix = finding.verdict.fix;
    return cause_names(finding.verdict.bottleneck) + (fix ? " " + fix->planned.name() : "");
  }

  // On one line, whatever the wrapping.
  static std::string said(const DiagnoseFinding& finding) {
    std::string text = text_of(answer_of(finding));
    replace_all(text, "\n  ", " ");
    return text;
  }

  std::map<std::string, PlannedFix> offered() {
    std::map<std::string, PlannedFix> fixes;
    for (const auto& gain : find({{"baseline", {1}}}).verdict.gains)
      fixes[gain.planned.name()] = gain.planned;
    return fixes;
  }

  static auto are_named(const std::vector<std::string>& names) {
    std::vector<testing::Matcher<std::pair<const std::string, PlannedFix>>> keys;
    keys.reserve(names.size());
    for (const auto& name : names) keys.emplace_back(testing::Key(name));
    return testing::UnorderedElementsAreArray(keys);
  }

  DiagnoseOptions options{.question = {.scenario = {.workload = {.shape = {1, 1, 337920, 1}}}}};
  Scenario& scenario = options.question.scenario;
  DeviceInfo device = SoftDevice::description();
};

TEST_F(Diagnosis, FollowsThePlantedGainThroughDriftAndNoise) {
  const auto causes = [&](double copy_gain, double reuse_gain) {
    const auto verdict =
        find({{"baseline", {10}}, {"tune-copy", {10 / copy_gain}}, {"reuse-destination", {10 / reuse_gain}}})
            .verdict;
    return cause_names(verdict.bottleneck) + "/" +
           cause_names(verdict.runner_up.value_or(Gain{}).planned.advice.cause);
  };
  EXPECT_EQ(causes(1, 1), "none/none");
  EXPECT_EQ(causes(1.08, 1), "none/copy");
  EXPECT_EQ(causes(1.3, 1), "copy/none");
  EXPECT_EQ(causes(1.3, 4), "destination/copy");
}

TEST_F(Diagnosis, OnlyFixesThatLostTheirTrialByFarMayStopEarly) {
  const std::map<std::string, double> gains{{"remove-padding", 10}, {"strip-fused", 4}};
  std::size_t runs = 0;
  const Trials trials{
      .why_not = [](const Case&) { return std::nullopt; },
      .measure =
          [&](const std::vector<Case>& cases, double) {
            std::vector<Arm> arms;
            arms.reserve(cases.size());
            for (const auto& measured : cases)
              arms.push_back(
                  scripted_arm(measured, gains.contains(measured.arm) ? 1 / gains.at(measured.arm) : 1, {}));
            return arms;
          },
      .expect_runs = [&](std::size_t expected) { runs = expected; }};
  const DiagnosePlan plan = plan_diagnose(options.question, trials);
  const auto cases = plan.cases();
  std::vector<std::string> stopped;
  stopped.reserve(plan.losers.size());
  for (const auto place : plan.losers) stopped.push_back(cases[place].arm);
  EXPECT_THAT(stopped, testing::ElementsAre("batch-commands", "tune-copy", "reuse-destination",
                                            "huge-destination", "pool-destination"));
  EXPECT_EQ(runs, 4 * 7 + 5 * 4);
}

TEST_F(Diagnosis, NoFixIsAdvisedForAFrameThatARoundTripOutweighs) {
  const auto tiny = find({{"baseline", {0.002}}, {"remove-padding", {0.001}}});
  EXPECT_EQ(outcome(tiny), "link");
  EXPECT_THAT(said(tiny), AllOf(HasSubstr("one round trip"), Not(HasSubstr("remove-padding"))));
  EXPECT_EQ(outcome(find({{"baseline", {0.04}}, {"remove-padding", {0.02}}})), "padding remove-padding");
  device = scripted_gpu();
  EXPECT_EQ(outcome(find({{"baseline", {0.015}}, {"remove-padding", {0.008}}})), "padding remove-padding");
}

TEST_F(Diagnosis, SaysSoWhereEvenTheBestFixMissesTheTarget) {
  options.target_fps = 1000;
  const auto said_for = [&](double ms) { return said(find({{"baseline", {10}}, {"strip-fused", {ms}}})); };
  EXPECT_THAT(said_for(2), HasSubstr("No fix reaches 1,000 frames/s"));
  EXPECT_THAT(said_for(0.5), AllOf(HasSubstr("meets 1,000 frames/s"), Not(HasSubstr("No fix reaches"))));
}

TEST_F(Diagnosis, TellsNoiseFromNothingToGain) {
  const auto quiet = find({{"baseline", {10}}});
  EXPECT_FALSE(quiet.verdict.too_noisy);
  EXPECT_THAT(said(quiet), HasSubstr("No single fix gains"));

  // The gain is real, and the control's interval reaches as far.
  const auto drowned = find({{"baseline", {10}}, {"control", {8, {}, 0.3}}, {"tune-copy", {8.3}}});
  EXPECT_EQ(outcome(drowned), "none");
  EXPECT_THAT(said(drowned), HasSubstr("too noisy to tell. tune-copy measured 1.2"));
  EXPECT_THAT(said(drowned), Not(HasSubstr("Together")));
  EXPECT_TRUE(find({{"baseline", {10}}, {"control", {10, {}, 0.6}}}).verdict.too_noisy);
}

TEST_F(Diagnosis, AReadbackThatIsATinyPartOfTheUsersTimeIsElsewhere) {
  options.observed = {3, false};
  options.target_fps = 30;
  const auto finding = find({{"baseline", {90}}, {"reuse-destination", {89}}});
  EXPECT_EQ(outcome(finding), "elsewhere");
  EXPECT_NEAR(find_arm(finding.arms, "reuse-destination")->overall->value, 1, 1e-3);
  EXPECT_THAT(finding.meets_target, testing::IsEmpty());
  EXPECT_THAT(said(finding), AllOf(HasSubstr("Today: 3.00 s"), HasSubstr("3% of your time")));
}

TEST_F(Diagnosis, TheRestOfTheUsersTimeDilutesEveryGain) {
  options.observed = {0.016, false};
  const auto finding = find({{"baseline", {10}}, {"strip-fused", {2}}});
  EXPECT_EQ(outcome(finding), "padding strip-fused");
  EXPECT_NEAR(finding.verdict.fix->overall.value, 2, 0.03);
}

TEST_F(Diagnosis, ASlowLinkIsTheBottleneckAndTheTargetGetsItsRate) {
  scenario.workload = {{1620, 1920}, Dtype::u8, Order::row, 256, Sharding::interleaved};
  options.target_fps = 240;
  scenario.share.link_rate = 0.5e9;
  const auto finding = find({{"baseline", {0.5}},
                             {"remove-padding", {0.28, {{"moved_bytes", 1620 * 1920}}}},
                             {"strip-fused", {0.3}}});
  EXPECT_EQ(outcome(finding), "link");
  EXPECT_NEAR(*finding.link_rate_needed, 240.0 * 1620 * 2048, 1);
  EXPECT_THAT(said(finding), HasSubstr("240 frames/s needs a link of 0.796 GB/s"));
}

TEST_F(Diagnosis, APassAfterTheReadCannotHideBehindTheLink) {
  scenario.workload = {.shape = {32, 128256}, .sharding = Sharding::interleaved, .card = Card::wormhole};
  scenario.method.strip = StripPass::ttnn;
  const auto after_read = [](double strip_ms) {
    return Scripted{0.5 + strip_ms, {{"device_share(s)", 5e-3}, {"strip_time(s)", strip_ms / 1e3}}, 0};
  };
  const auto finding = find({{"baseline", after_read(4)}, {"use-to-torch", after_read(1)}});
  EXPECT_EQ(outcome(finding), "layout use-to-torch");
  EXPECT_THAT(said(finding),
              AllOf(HasSubstr("Today, with ttnn.to_torch: 9.00 ms"),
                    HasSubstr("use-to-torch: 6.00 ms, 1.50x faster. Call readbench.to_torch")));
  // The chart gives the fix the part that it saves, and none of the link's.
  EXPECT_THAT(text_of(answer_of(finding)),
              AllOf(testing::ContainsRegex("untilizing +4.00 ms +1.00 ms +={5}#{15}\n"),
                    testing::ContainsRegex("link +4.50 ms +4.50 ms +=+\n")));
}

TEST_F(Diagnosis, RemovingThePaddingMeasuresWhatTheNamedOpsGive) {
  scenario.workload = {.shape = {1048576, 3}, .sharding = Sharding::interleaved, .card = Card::wormhole};
  const PlannedFix narrow = offered().at("remove-padding");
  EXPECT_EQ(narrow.after.workload.order, Order::row);
  EXPECT_EQ(narrow.after.workload.moved_bytes(), 1048576 * 6);
  EXPECT_THAT(narrow.advice.how,
              HasSubstr("untilize_with_unpadding and ttnn.reshape it to [1, 1, 3072, 1024]"));

  // A prime count of values fits no larger page, so its rows stay 2 B, padded to 32.
  scenario.workload.shape = {65537, 1};
  const PlannedFix prime = offered().at("remove-padding");
  EXPECT_EQ(prime.measured[axis::workload].moved_bytes(), 65537 * 32);
  EXPECT_THAT(prime.advice.how, Not(HasSubstr("reshape")));
}

TEST_F(Diagnosis, OffersAUserOfTtnnOnlyWhatPythonCanDo) {
  scenario.workload = {.shape = {1000, 1000}, .card = Card::wormhole};
  scenario.method.strip = StripPass::ttnn;
  EXPECT_THAT(offered(),
              are_named({"use-to-torch", "remove-padding", "batch-commands", "reuse-destination"}));
  EXPECT_THAT(offered().at("batch-commands").advice.how, HasSubstr("sharded_to_interleaved"));

  scenario.workload = {
      .shape = {32, 4096}, .order = Order::row, .sharding = Sharding::interleaved, .card = Card::wormhole};
  EXPECT_THAT(offered(), are_named({"use-to-torch", "direct-read"}));
  EXPECT_THAT(offered().at("direct-read").advice.how, HasSubstr("ttnn.copy_device_to_host_tensor"));
  EXPECT_THAT(said(find({{"baseline", {2, {{"strip_time(s)", 1e-3}}}}})), HasSubstr("copying it again"));

  scenario.workload.mesh = {1, 8, {std::nullopt, 1}};
  EXPECT_THAT(offered(), are_named({"join-fused", "direct-read"}));
}

TEST_F(Diagnosis, SmallPagesAreTheBottleneckOnACard) {
  scenario.workload = {{1, 1, 262144, 16}, Dtype::bf16, Order::row, 32, Sharding::interleaved};
  scenario.workload.card = Card::wormhole;
  const std::map<std::string, double> slow{{"device_share(s)", 8388608 / 0.88e9}};
  const auto finding = find({{"baseline", {0.8, slow}},
                             {"tune-copy", {0.5, slow}},
                             {"larger-pages", {0.8, {{"device_share(s)", 8.7e-4}}}}});
  EXPECT_EQ(outcome(finding), "pages larger-pages");
  EXPECT_NEAR(1 / finding.frame_seconds(finding.arms.front()), 105, 0.2);
}

TEST_F(Diagnosis, BlockFloatsAreConvertOrSayThatDecodingIsLeftOut) {
  scenario.workload = {.shape = {32, 128256}, .dtype = Dtype::bf8_b, .sharding = Sharding::width};
  EXPECT_THAT(said(find({{"baseline", {0.3}}})), HasSubstr("Decoding bfloat8_b is not counted"));

  scenario.method.to = HostType::f32;
  const auto finding = find({{"baseline", {6}}, {"convert-fused", {1}}});
  EXPECT_EQ(outcome(finding), "convert convert-fused");
  EXPECT_THAT(said(finding),
              AllOf(Not(HasSubstr("not counted")), HasSubstr("readbench::decode(to, Type::f32")));
}

TEST_F(Diagnosis, UnderATenthOfPaddingIsLayout) {
  scenario.workload = {.shape = {32, 128256}, .sharding = Sharding::width};
  EXPECT_EQ(outcome(find({{"baseline", {2}}, {"strip-fused", {1}}})), "layout strip-fused");
  scenario.workload.shape = {28, 128256};
  EXPECT_EQ(outcome(find({{"baseline", {2}}, {"strip-fused", {1}}})), "padding strip-fused");
}

TEST_F(Diagnosis, RecommendsLessWorkOnlyAmongEquals) {
  EXPECT_EQ(outcome(find({{"baseline", {10}}, {"remove-padding", {2}}, {"strip-fused", {2.03}}})),
            "padding strip-fused");
  EXPECT_EQ(outcome(find({{"baseline", {10}}, {"remove-padding", {2}}, {"strip-fused", {2.4}}})),
            "padding remove-padding");
  EXPECT_EQ(outcome(find({{"baseline", {10}}, {"pool-destination", {2}}, {"reuse-destination", {2.03}}})),
            "destination reuse-destination");
}

TEST_F(Diagnosis, AllIsNeverWorseThanOneFixAndKeepsItsName) {
  const auto with_all = [&](double ms, const std::vector<std::string>& chain) {
    return find({{"baseline", {25}}, {"remove-padding", {0.8}}, {"all", {ms}}}, chain);
  };
  const auto better = with_all(0.08, {"remove-padding", "reuse-destination"});
  EXPECT_EQ(better.second->name(), "reuse-destination");
  EXPECT_THAT(said(better), HasSubstr("Together, remove-padding + reuse-destination: "));

  const auto worse = with_all(3, {"strip-fused", "batch-commands"});
  EXPECT_FALSE(worse.second);
  EXPECT_EQ(worse.arms.back().time(), worse.advised().time());
  EXPECT_EQ(worse.arms.back().record.step, better.arms.back().record.step);
  EXPECT_THAT(worse.arms.back().record.step, testing::EndsWith("/arm:all"));
}

TEST_F(Diagnosis, MakesOneStatementOnTheUsersFigure) {
  const auto statement = [&](double ms) {
    options.observed = {ms / 1e3, false};
    return answer_of(find({{"baseline", {26, {{"destination_time(s)", 0.022}}}}})).findings.back();
  };
  EXPECT_THAT(statement(10.8), AllOf(HasSubstr("does less than is assumed"), Not(HasSubstr("unexplained"))));
  EXPECT_THAT(statement(4.2), HasSubstr("copying alone could account for it"));
  EXPECT_THAT(statement(28), HasSubstr("within 25%"));
  EXPECT_THAT(statement(40), HasSubstr("that is unexplained"));
}

TEST_F(Diagnosis, AGpuGetsItsOwnFixesInItsOwnCalls) {
  device = scripted_gpu();
  scenario = {dense_tensor({2048, 750}, Dtype::f32, 4096, 1024), Runtime::cuda, {"cuda", 0}};
  EXPECT_EQ(
      outcome(find(
          {{"baseline", {30}}, {"batch-commands", {2.3}}, {"async-reads", {1}}, {"one-2d-copy", {0.24}}})),
      "commands one-2d-copy");
  auto fixes = offered();
  for (const auto& [fix, call] : std::map<std::string, std::string>{{"async-reads", "cudaMemcpyAsync"},
                                                                    {"batch-api", "cudaMemcpyBatchAsync"},
                                                                    {"graph", "cudaGraphLaunch"},
                                                                    {"one-2d-copy", "cudaMemcpy2DAsync"},
                                                                    {"pin-destination", "cudaHostAlloc"},
                                                                    {"batch-commands", "cudaLaunchKernel"},
                                                                    {"remove-padding", "cudaLaunchKernel"}})
    EXPECT_THAT(fixes[fix].advice.how, HasSubstr(call)) << fix;
  EXPECT_FALSE(fixes.contains("tune-copy"));

  EXPECT_THAT(said(find({{"baseline", {30, {{"device_time(s)", 0.028}}}}})),
              HasSubstr("the transfer itself, at"));
  scenario.workload = dense_tensor({1}, Dtype::f32);
  EXPECT_THAT(said(find({{"baseline", {0.01, {{"device_time(s)", 8e-6}}}}})),
              AllOf(HasSubstr("one round trip"), Not(HasSubstr("B/s"))));
}

TEST_F(Diagnosis, PutsItsGainIntoTheTracesReplay) {
  scenario = {dense_tensor({1 << 20}, Dtype::f32), Runtime::cuda};
  // A step of 20 ms holds one burst of 10 ms.
  options.site = {
      .cause = Cause::sync,
      .sourced = {scenario},
      .burst_s = 0.01,
      .without_wait = {0.02, 0.012, true},
      .with_speedup = [](double speedup) { return inspect::Forecast{0.02, 0.01 + 0.01 / speedup, true}; }};
  const std::map<std::string, Scripted> script{{"baseline", {4, {}, 0}}, {"reuse-destination", {1, {}, 0}}};
  EXPECT_THAT(said(find(script)),
              AllOf(HasSubstr("Without the wait, a step of 20.0 ms becomes 12.0 ms"),
                    HasSubstr("with reuse-destination, a step of 20.0 ms becomes 17.0 ms")));
  options.site->link_s = 0.009;
  EXPECT_THAT(said(find(script)), HasSubstr("with reuse-destination, a step of 20.0 ms becomes 19.0 ms"));
  device = scripted_gpu();
  EXPECT_THAT(said(find(script)), HasSubstr("with reuse-destination, a step of 20.0 ms becomes 12.5 ms"));
}

TEST_F(Diagnosis, AUserOfPyTorchIsToldOfThePythonCall) {
  scenario = {dense_tensor({64, 50000}, Dtype::bf16, 0), Runtime::torch};
  scenario.method.to = HostType::f32;
  EXPECT_THAT(offered().at("convert-fused").advice.how,
              AllOf(HasSubstr("readbench.decode"), HasSubstr("pinned")));
}

TEST_F(Diagnosis, ReadsThatLieSideBySideNeedNoPitch) {
  const auto how = [](std::size_t pitch) {
    return advice_for(Cause::commands, {dense_tensor({1000, 4}, Dtype::u8, pitch, 1000), Runtime::cuda}).how;
  };
  EXPECT_THAT(how(0), HasSubstr("with one copy"));
  EXPECT_THAT(how(64), HasSubstr("cudaMemcpy2DAsync"));
}

TEST_F(Diagnosis, CopiesOnAMeshNeedOneReadAndNoJoin) {
  scenario.workload = {
      .shape = {32, 4096}, .sharding = Sharding::interleaved, .card = Card::wormhole, .mesh = {1, 8}};
  scenario.method.strip = StripPass::ttnn;
  EXPECT_EQ(offered().at("read-one-copy").after.workload.total_moved_bytes(), 32 * 4096 * 2);
  EXPECT_THAT(said(find({{"baseline", {8}}, {"read-one-copy", {1}}})),
              AllOf(HasSubstr("reading 8 copies"), HasSubstr("get_device_tensors(tensor)[0]")));
  EXPECT_EQ(outcome(find({{"baseline", {8}}, {"join-fused", {1}}})), "layout join-fused");
  scenario.workload.mesh.dims[1] = 1;
  EXPECT_FALSE(offered().contains("read-one-copy"));
}

TEST_F(Diagnosis, WithoutTheGpuOnlyTheHostsShareIsPromised) {
  scenario = {scattered_blocks(256, 32768), Runtime::hip};
  EXPECT_THAT(offered(), are_named({"reuse-destination", "huge-destination", "pool-destination"}));
  EXPECT_THAT(said(find({{"baseline", {1}}})), AllOf(HasSubstr("the host's share only"),
                                                     HasSubstr("measured too: batch-commands, async-reads")));
  scenario.share.command_seconds = 5e-6;
  EXPECT_THAT(offered().at("batch-commands").advice.how, HasSubstr("hipLaunchKernel"));
}

}  // namespace
}  // namespace readbench
