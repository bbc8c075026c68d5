#include "questions/diagnose/diagnose.hpp"

#include <algorithm>
#include <utility>

#include "base/units.hpp"

namespace readbench {
namespace {

// The real allocator counts as recycling if it takes under this part of new memory's page faults.
constexpr double recycled_faults = 0.25;

// Every card's link is near its best with pages of this size.
constexpr std::size_t ample_page_bytes = 512;

std::vector<StageTime> stages_of(const Arm& arm) {
  std::vector<StageTime> stages;
  for (const std::string name : {"destination", "generate", "wait", "copy", "strip", "convert"}) {
    if (const auto seconds = arm.record.find(name + "_time(s)")) stages.push_back({name, *seconds});
  }
  return stages;
}

template <class ArmName>
Verdict verdict_over(const Arm& baseline, const DiagnosePlan& plan, const std::vector<Arm>& arms,
                     std::optional<double> observed_seconds, ArmName arm_name) {
  std::vector<Candidate> candidates;
  for (const auto& planned : plan.fixes) {
    if (const Arm* arm = find_arm(arms, arm_name(planned))) candidates.push_back({planned, *arm});
  }
  const Estimate control = frame_speedup(arms[0], arms[1], rest_of(observed_seconds, arms[0]));
  return reach_verdict(baseline, control, candidates, observed_seconds);
}

// A plain loop takes longer in every arm that keeps the pass. The user's own figure already includes that.
std::optional<double> gain_with_plain_strip(const Verdict& verdict, const std::vector<Arm>& arms) {
  const Arm* const plain = find_arm(arms, plain_strip_arm);
  if (plain == nullptr || !verdict.fix) return {};
  // Without that arm, the baseline reuses its buffers itself.
  const Arm* const reused = find_arm(arms, "reuse-destination");
  const double longer = plain->time() - (reused != nullptr ? *reused : arms[0]).time();
  const auto frame = [&](const Arm& arm) {
    const bool strips = arm.record.find("strip_time(s)").value_or(0) > 0;
    return std::max(arm.time() + (strips ? longer : 0), arm.device_seconds());
  };
  return frame(arms[0]) / frame(*find_arm(arms, verdict.fix->planned.fix->name));
}

void find_second_fix(DiagnoseFinding& finding) {
  const Verdict& verdict = finding.verdict;
  const Arm& single =
      verdict.fix ? *find_arm(finding.arms, verdict.fix->planned.fix->name) : finding.arms.front();
  finding.all_beats_fix =
      verdict.bottleneck != Cause::elsewhere &&
      frame_speedup(single, finding.arms.back(), verdict.rest_seconds).low > worthwhile_speedup;
  if (!finding.all_beats_fix || !verdict.fix) return;
  for (const auto& gain : verdict.gains) {
    const auto& in_company = gain.planned.gain_in_company;
    const bool better = !finding.second || in_company > finding.second->planned.gain_in_company;
    if (in_company && better && gain.planned.fix->slot != verdict.fix->planned.fix->slot)
      finding.second = gain;
  }
}

void hold_against_target(DiagnoseFinding& finding, double target_fps) {
  for (const auto& arm : finding.arms) {
    const bool is_choice = arm.name() != "control" && arm.name() != allocator_arm;
    if (is_choice && finding.frames_per_second(arm) >= target_fps) finding.meets_target.push_back(arm.name());
  }
  const Arm& baseline = finding.arms.front();
  const double commands =
      baseline.record.at("commands") * finding.run_facts.share.command_seconds.value_or(0);
  const double link_seconds = 1 / target_fps - commands - finding.verdict.rest_seconds;
  if (link_seconds > 0) finding.link_rate_needed = baseline.record.at("moved_bytes") / link_seconds;
}

std::optional<double> frame_on_a_card(Workload workload, const Arm& baseline) {
  const bool has_pages = workload.order != Order::dense && !workload.scattered;
  if (!has_pages || baseline.device_seconds() > 0 || workload.geometry().page_bytes >= ample_page_bytes)
    return {};
  const std::size_t moved_bytes = workload.moved_bytes();
  workload.card = Card::wormhole;
  const double seconds = ratio_of(moved_bytes, workload.link_rate()->bytes_a_second);
  return seconds > baseline.time() ? std::optional(seconds) : std::nullopt;
}

}  // namespace

DiagnoseFinding find_bottleneck(const DiagnoseOptions& options, const DiagnosePlan& plan,
                                std::vector<Arm> arms, RunFacts run_facts) {
  DiagnoseFinding finding{
      .options = options, .run_facts = std::move(run_facts), .stages = stages_of(arms[0])};
  if (options.observed) {
    finding.observed_seconds = options.observed->seconds(arms[0].count("moved_bytes"));
    const bool link_bound = arms[0].device_seconds() > arms[0].time();
    finding.explained_by = stages_explaining(
        *finding.observed_seconds,
        link_bound ? std::vector<StageTime>{{"link", arms[0].device_seconds()}} : finding.stages);
  }
  finding.verdict = verdict_over(arms[0], plan, arms, finding.observed_seconds,
                                 [](const PlannedFix& planned) { return planned.fix->name; });
  if (const Arm* allocator = find_arm(arms, allocator_arm)) {
    finding.with_allocator = verdict_over(*allocator, plan, arms, finding.observed_seconds,
                                          [](const PlannedFix& planned) { return planned.allocator_arm; });
    if (!is_reused(arms[0].measured[axis::dest]))
      finding.allocator_recycles =
          allocator->record.at("page_faults") < recycled_faults * arms[0].record.at("page_faults");
  }

  if (!options.observed) finding.gain_with_plain_strip = gain_with_plain_strip(finding.verdict, arms);

  arms.resize(plan.listed);
  for (auto& arm : arms) arm.overall = frame_speedup(arms[0], arm, finding.verdict.rest_seconds);
  finding.arms = std::move(arms);
  find_second_fix(finding);
  if (options.target_fps) hold_against_target(finding, *options.target_fps);
  if (finding.run_facts.device.host_only)
    finding.card_frame_seconds = frame_on_a_card(options.subject.workload, finding.arms.front());
  return finding;
}

DiagnoseFinding ask(const DiagnoseOptions& options, RunContext& context, RunLog& log) {
  ArmRunner runner(options.subject, context, log, options.seconds);
  runner.require_room();
  const DiagnosePlan plan = plan_diagnose(options.subject, options.observed.has_value(), runner);
  auto arms = runner.compare(plan.cases);
  auto finding = find_bottleneck(options, plan, std::move(arms), runner.run_facts());
  runner.keep(finding.arms);
  return finding;
}

}  // namespace readbench
