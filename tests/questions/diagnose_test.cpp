// The verdict of `diagnose`, and what its headline says, on scripted samples.
#include "questions/diagnose/diagnose.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "dispatch/soft_device.hpp"
#include "questions/scripted_arms.hpp"

namespace readbench {
namespace {

using testing::HasSubstr;
using testing::Not;

class Diagnosis : public testing::Test {
 protected:
  struct Scripted {
    double ms = 0;
    std::map<std::string, double> rows;
    double noise = 0.02;
  };

  // Arms that are not named take the baseline's time, apart from `all`, which takes the least.
  DiagnoseFinding find(std::map<std::string, Scripted> script) {
    const Situation situation(options.subject, device);
    const Case& baseline = situation.baseline;
    DiagnosePlan plan{.cases = {baseline.as("baseline"), baseline.as("control")}};
    if (script.contains("allocator"))
      plan.cases.push_back(baseline.with(axis::dest, Dest::vector).as("allocator"));
    std::vector<Case> unlisted;
    Scripted least = script.at("baseline");
    for (const Fix& fix : all_fixes()) {
      const std::string name(fix.name);
      if (!fix.applies(situation)) continue;
      plan.cases.push_back(fix.change(baseline).as(name));
      auto& planned = plan.fixes.emplace_back(PlannedFix{&fix, fix.remedy(situation)});
      if (company.contains(name)) planned.gain_in_company = company.at(name);
      planned.allocator_arm = fix.slot == Slot::destination ? name : "allocator-" + name;
      if (script.contains("allocator-" + name)) unlisted.push_back(baseline.as(planned.allocator_arm));
      if (script.contains(name) && script.at(name).ms < least.ms) least = script.at(name);
    }
    script.try_emplace("all", least);
    plan.cases.push_back(baseline.as("all"));
    plan.listed = plan.cases.size();
    if (script.contains("plain-strip"))
      unlisted.push_back(reusing(baseline).with(axis::strip, StripPass::plain).as("plain-strip"));
    plan.cases.insert(plan.cases.end(), unlisted.begin(), unlisted.end());

    std::vector<Arm> arms;
    for (const auto& measured : plan.cases) {
      auto [ms, rows, noise] = script.try_emplace(measured.arm, script.at("baseline")).first->second;
      const double bytes =
          rows.try_emplace("moved_bytes", options.subject.workload.moved_bytes()).first->second;
      if (share.link_rate) rows.try_emplace("device_share(s)", share.seconds(bytes, 1));
      arms.push_back(scripted_arm(measured, ms / 1e3, rows, noise));
    }
    return find_bottleneck(options, plan, arms, {.device = device, .share = share});
  }

  static std::string outcome(const DiagnoseFinding& finding) {
    const auto& fix = finding.verdict.fix;
    return cause_names(finding.verdict.bottleneck) + (fix ? " " + std::string(fix->planned.fix->name) : "");
  }

  void choose(Dest dest) { options.subject.choices = options.subject.choices.with(axis::dest, dest); }

  DiagnoseOptions options{.subject = {.workload = {.shape = {1, 1, 337920, 1}}}};
  DeviceInfo device = SoftDevice::description();
  DeviceShare share;
  std::map<std::string, double> company;
};

TEST_F(Diagnosis, FollowsThePlantedGainThroughDriftAndNoise) {
  choose(Dest::zeroed);
  const auto causes = [&](double copy_gain, double reuse_gain) {
    const auto verdict =
        find({{"baseline", {10}}, {"tune-copy", {10 / copy_gain}}, {"reuse-destination", {10 / reuse_gain}}})
            .verdict;
    return cause_names(verdict.bottleneck) + "/" +
           cause_names(verdict.runner_up.value_or(Gain{}).planned.remedy.cause);
  };
  EXPECT_EQ(causes(1, 1), "none/none");
  EXPECT_EQ(causes(1.08, 1), "none/copy");
  EXPECT_EQ(causes(1.3, 1), "copy/none");
  EXPECT_EQ(causes(1.3, 4), "destination/copy");
}

TEST_F(Diagnosis, TellsNoiseFromNothingToGain) {
  const auto quiet = find({{"baseline", {10}}});
  EXPECT_FALSE(quiet.verdict.too_noisy);
  EXPECT_THAT(headline_of(quiet), HasSubstr("No single fix gains"));

  // The gain is real, and the control's interval reaches as far.
  const auto drowned = find({{"baseline", {10}}, {"control", {8, {}, 0.3}}, {"tune-copy", {8.3}}});
  EXPECT_EQ(outcome(drowned), "none");
  EXPECT_THAT(headline_of(drowned), HasSubstr("too noisy to tell. tune-copy measured 1.2"));
  EXPECT_TRUE(find({{"baseline", {10}}, {"control", {10, {}, 0.6}}}).verdict.too_noisy);
}

TEST_F(Diagnosis, AReadbackThatIsATinyPartOfTheUsersTimeIsElsewhere) {
  choose(Dest::fresh);
  options.observed = {3, false};
  options.target_fps = 30;
  const auto finding = find({{"baseline", {0.09}}, {"reuse-destination", {0.008}}});
  EXPECT_EQ(outcome(finding), "elsewhere");
  EXPECT_NEAR(find_arm(finding.arms, "reuse-destination")->overall->value, 1, 1e-4);
  EXPECT_THAT(finding.meets_target, testing::IsEmpty());
  EXPECT_THAT(headline_of(finding), HasSubstr("0.003% of your 3.00 s"));
}

TEST_F(Diagnosis, TheRestOfTheUsersTimeDilutesEveryGain) {
  options.observed = {0.016, false};
  const auto finding = find({{"baseline", {10}}, {"strip-fused", {2}}});
  EXPECT_EQ(outcome(finding), "padding strip-fused");
  EXPECT_NEAR(finding.verdict.fix->overall.value, 2, 0.03);
}

TEST_F(Diagnosis, ASlowLinkIsTheBottleneckAndTheTargetGetsItsRate) {
  options.subject.workload = {{1620, 1920}, Dtype::u8, Order::row, 256, Sharding::interleaved};
  options.target_fps = 240;
  share.link_rate = 0.5e9;
  const auto finding = find({{"baseline", {0.5}},
                             {"remove-padding", {0.28, {{"moved_bytes", 1620 * 1920}}}},
                             {"strip-fused", {0.3}}});
  EXPECT_EQ(outcome(finding), "link");
  EXPECT_DOUBLE_EQ(*finding.link_rate_needed, 240.0 * 1620 * 2048);
  EXPECT_THAT(headline_of(finding), HasSubstr("240 frames/s needs a link of 0.796 GB/s"));
}

TEST_F(Diagnosis, SmallPagesAreTheBottleneckOnACardAndAWarningWithoutOne) {
  options.subject.workload = {{1, 1, 262144, 16}, Dtype::bf16, Order::row, 32, Sharding::interleaved};
  EXPECT_THAT(headline_of(find({{"baseline", {0.8}}, {"tune-copy", {0.5}}})),
              HasSubstr("to 105 frames/s: give --card"));

  options.subject.workload.card = Card::wormhole;
  const std::map<std::string, double> slow{{"device_share(s)", 8388608 / 0.88e9}};
  const auto finding = find({{"baseline", {0.8, slow}},
                             {"tune-copy", {0.5, slow}},
                             {"larger-pages", {0.8, {{"device_share(s)", 8.7e-4}}}}});
  EXPECT_EQ(outcome(finding), "pages larger-pages");
  EXPECT_NEAR(finding.frames_per_second(finding.arms.front()), 105, 0.2);
}

TEST_F(Diagnosis, BlockFloatsAreConvertOrSayThatDecodingIsLeftOut) {
  options.subject.workload = {.shape = {32, 128256}, .dtype = Dtype::bf8_b, .sharding = Sharding::width};
  EXPECT_THAT(headline_of(find({{"baseline", {0.3}}})), HasSubstr("Decoding bfloat8_b is not counted"));

  options.subject.choices = options.subject.choices.with(axis::to, HostType::f32);
  const auto finding = find({{"baseline", {6}}, {"convert-fused", {1}}});
  EXPECT_EQ(outcome(finding), "convert convert-fused");
  EXPECT_THAT(headline_of(finding), Not(HasSubstr("not counted")));
  EXPECT_THAT(answer_of(finding).body.text(),
              HasSubstr("readbench::decode(to, Type::f32, from, Type::bfloat8_b"));
}

TEST_F(Diagnosis, UnderATenthOfPaddingIsLayout) {
  options.subject.workload = {.shape = {32, 128256}, .sharding = Sharding::width};
  EXPECT_EQ(outcome(find({{"baseline", {2}}, {"strip-fused", {1}}})), "layout strip-fused");
  options.subject.workload.shape = {28, 128256};
  EXPECT_EQ(outcome(find({{"baseline", {2}}, {"strip-fused", {1}}})), "padding strip-fused");
}

TEST_F(Diagnosis, GivesTheGainBothWaysWhereTheAllocatorRecycles) {
  options.subject.workload = {{5280, 4096}, Dtype::u8, Order::row, 32, Sharding::interleaved};
  choose(Dest::zeroed);
  const auto with_faults = [&](double faults, double ms) {
    return find({{"baseline", {14, {{"page_faults", 5280}}, 0}},
                 {"allocator", {ms, {{"page_faults", faults}}, 0}},
                 {"reuse-destination", {2, {}, 0}},
                 {"allocator-tune-copy", {ms / 1.2, {}, 0}}});
  };
  const auto recycled = with_faults(0, 2.8);
  EXPECT_EQ(recycled.allocator_recycles, true);
  EXPECT_THAT(headline_of(recycled),
              testing::AllOf(HasSubstr("7.00x faster"), HasSubstr("recycled, and then the gain is 1.40x.")));
  EXPECT_THAT(headline_of(with_faults(0, 2.1)),
              HasSubstr("the gain is 1.05x and the bottleneck is copy (tune-copy, 1.2"));
  const auto renewed = with_faults(5280, 14);
  EXPECT_EQ(renewed.allocator_recycles, false);
  EXPECT_THAT(headline_of(renewed), Not(HasSubstr("recycled")));
}

TEST_F(Diagnosis, SaysWhereAPlainStripWouldGainLess) {
  choose(Dest::vector);
  const std::map<std::string, double> strips{{"strip_time(s)", 0.002}};
  const auto with = [&](double plain_ms, double fused_ms) {
    return find({{"baseline", {60, strips, 0}},
                 {"reuse-destination", {5, strips, 0}},
                 {"strip-fused", {fused_ms, {}, 0}},
                 {"plain-strip", {plain_ms, strips, 0}}});
  };
  EXPECT_THAT(headline_of(with(11, 30)),
              testing::AllOf(HasSubstr("12.0x faster"), HasSubstr("plain loop, expect about 6.00x")));
  EXPECT_THAT(headline_of(with(5.5, 30)), Not(HasSubstr("plain loop")));

  const auto drops_the_pass = with(11, 2);
  EXPECT_NEAR(*drops_the_pass.gain_with_plain_strip, 33, 1e-9);
  EXPECT_THAT(headline_of(drops_the_pass), Not(HasSubstr("plain loop")));

  options.observed = {0.066, false};
  EXPECT_FALSE(with(11, 30).gain_with_plain_strip);
}

TEST_F(Diagnosis, RecommendsLessWorkOnlyAmongEquals) {
  EXPECT_EQ(outcome(find({{"baseline", {10}}, {"remove-padding", {2}}, {"strip-fused", {2.03}}})),
            "padding strip-fused");
  EXPECT_EQ(outcome(find({{"baseline", {10}}, {"remove-padding", {2}}, {"strip-fused", {2.4}}})),
            "padding remove-padding");
  choose(Dest::zeroed);
  EXPECT_EQ(outcome(find({{"baseline", {10}}, {"pool-destination", {2}}, {"reuse-destination", {2.03}}})),
            "destination reuse-destination");
}

TEST_F(Diagnosis, NamesWhatToDoSecondWhereAllClearlyWins) {
  choose(Dest::zeroed);
  company = {{"remove-padding", 60}, {"batch-commands", 1.2}, {"reuse-destination", 8}};
  EXPECT_THAT(headline_of(find({{"baseline", {25}}, {"remove-padding", {0.8}}, {"all", {0.08}}})),
              HasSubstr("Then do reuse-destination"));
  EXPECT_FALSE(find({{"baseline", {25}}, {"remove-padding", {0.8}}, {"all", {0.78}}}).second);
}

TEST_F(Diagnosis, MakesOneStatementOnTheUsersFigure) {
  const auto statement = [&](double ms) {
    options.observed = {ms / 1e3, false};
    const auto findings =
        answer_of(find({{"baseline", {26, {{"destination_time(s)", 0.022}, {"copy_time(s)", 0.004}}}}}))
            .findings;
    EXPECT_EQ(findings.size(), 1);
    return findings.at(0);
  };
  EXPECT_THAT(statement(10.8),
              testing::AllOf(HasSubstr("is under the baseline"), Not(HasSubstr("unexplained"))));
  EXPECT_THAT(statement(4.2), HasSubstr("copy alone could account for it"));
  EXPECT_THAT(statement(28), HasSubstr("within 25%"));
  EXPECT_THAT(statement(40), HasSubstr("that is unexplained"));

  options.observed = {0.005, false};
  EXPECT_THAT(headline_of(find({{"baseline", {25, {}, 0}}, {"remove-padding", {1, {}, 0}}})),
              HasSubstr("From your 5.00 ms, expect about 5.00x"));
}

TEST_F(Diagnosis, ARealDeviceGetsItsOwnFixesInItsOwnCalls) {
  device = {
      .name = "cuda:0", .host_only = false, .writes_to_target = true, .copies_2d = true, .pins_memory = true};
  device.modes = {Mode::per_core, Mode::batched, Mode::gather, Mode::batch_api, Mode::graph};
  options.subject.workload = {{2048, 750}, Dtype::f32, Order::row, 4096, Sharding::height, {2048, 1}};
  const auto finding =
      find({{"baseline", {30}}, {"batch-commands", {2.3}}, {"async-reads", {1}}, {"one-2d-copy", {0.24}}});
  EXPECT_EQ(outcome(finding), "commands one-2d-copy");

  std::map<std::string, std::string> hows;
  for (const auto& gain : finding.verdict.gains)
    hows[std::string(gain.planned.fix->name)] = gain.planned.remedy.how;
  for (const auto& [fix, call] : std::map<std::string, std::string>{{"async-reads", "<async>"},
                                                                    {"batch-api", "<batch>"},
                                                                    {"graph", "<replay>"},
                                                                    {"one-2d-copy", "<2d>"},
                                                                    {"pin-destination", "<pin>"},
                                                                    {"batch-commands", "<launch>"},
                                                                    {"remove-padding", "<launch>"}})
    EXPECT_THAT(hows[fix], HasSubstr(call)) << fix;
  EXPECT_FALSE(hows.contains("tune-copy"));
  for (const auto& [fix, how] : hows) EXPECT_THAT(std::ranges::count(how, '\n'), testing::AnyOf(1, 2)) << fix;

  EXPECT_EQ(outcome(find({{"baseline", {30, {{"device_time(s)", 0.028}}}}})), "link");
}

}  // namespace
}  // namespace readbench
