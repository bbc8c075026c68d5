#include "questions/diagnose/diagnose.hpp"

#include <algorithm>
#include <utility>

#include "base/units.hpp"
#include "hugepage/pool.hpp"

namespace readbench {
namespace {

// The chain was chosen on short trials. Where the full rounds show that one fix alone does as well, or that
// none helps, that is the best there is, and `all` takes its samples.
void settle_all(DiagnoseFinding& finding, const DiagnosePlan& plan) {
  auto& arms = finding.arms;
  const std::size_t singles = 2 + plan.fixes.size();
  std::size_t best = 0;
  for (std::size_t i = 2; i < arms.size(); ++i) {
    if (arms[i].overall->value > arms[best].overall->value) best = i;
  }
  if (best == singles) {
    finding.together = plan.chain;
    return;
  }
  if (best != 0) finding.together = {plan.fixes[best - 2]};
  Arm all = arms[best];
  all.measured = all.measured.as("all").named_like(plan.baseline);
  all.record.step = all.measured.name();
  arms.resize(singles);
  arms.push_back(std::move(all));
}

void find_second_fix(DiagnoseFinding& finding) {
  const Verdict& verdict = finding.verdict;
  finding.all_beats_fix =
      finding.together.size() > 1 && verdict.bottleneck != Cause::elsewhere && !verdict.round_trip &&
      frame_speedup(finding.advised(), finding.arms.back(), verdict.rest_seconds).low > worthwhile_speedup;
  if (!finding.all_beats_fix || !verdict.fix) return;
  const auto next = std::ranges::find_if(finding.together, [&](const PlannedFix& planned) {
    return planned.fix->applies(verdict.fix->planned.after);
  });
  if (next != finding.together.end()) finding.second = *next;
}

// Without the device, only the host's share was measured. What the fix saves of that comes off the trace's
// time, down to what the link needs.
inspect::Forecast forecast_of(const DiagnoseFinding& finding, const inspect::TraceSite& site) {
  const double before = finding.arms.front().frame_seconds();
  const double after = finding.advised().frame_seconds();
  if (!finding.run_facts.device.host_only) return site.with_speedup(before / after);
  const double share = 1 - (before - after) / std::max(site.burst_s, before);
  const double link_share = site.link_s < site.burst_s ? site.link_s / site.burst_s : 1;
  return site.with_speedup(1 / std::max(share, link_share));
}

void hold_against_target(DiagnoseFinding& finding, double target_fps) {
  const Arm& baseline = finding.arms.front();
  for (const auto& arm : finding.arms) {
    const bool is_control = &arm == &finding.arms[1];
    if (!is_control && 1 / finding.frame_seconds(arm) >= target_fps)
      finding.meets_target.push_back(arm.name());
  }
  const Scenario& scenario = finding.options.question.scenario;
  // A link's rate and a command's cost are one device's.
  const std::size_t devices = scenario.workload.mesh.devices();
  const Figures& figures = baseline.figures;
  const double commands =
      ratio_of(baseline.count("commands"), devices) * scenario.share.command_seconds.value_or(0);
  const double apart = baseline.time() - figures.seconds_in(Stage::generate) -
                       figures.seconds_in(Stage::copy) - figures.seconds_in(Stage::device);
  const double link_seconds = 1 / target_fps - commands - apart - finding.verdict.rest_seconds;
  if (link_seconds > 0) finding.link_rate_needed = ratio_of(figures.moved_bytes, devices) / link_seconds;
}

// ttnn copies even a tensor that arrives as it is needed.
const char* pass_words(const Workload& workload) {
  if (workload.order == Order::tile) return "untilizing";
  return workload.arrives_packed() ? "copying it again" : "dropping the padding";
}

std::optional<std::string> why_not_here(const Case& measured, RunContext& context) {
  const Dest dest = measured[axis::dest];
  if ((dest == Dest::huge || dest == Dest::fresh_huge) &&
      !has_pages(Pages::transparent, measured[axis::workload].moved_bytes(), context.plan_for(measured).node))
    return "this host has no transparent huge pages; see `readbench doctor`";
  return context.why_not(measured);
}

}  // namespace

std::vector<StageTime> frame_parts(const Arm& arm, const DeviceShare& share) {
  const auto in = [&](Stage stage) { return arm.figures.seconds_in(stage); };
  const Workload workload = arm.measured[axis::workload];
  return {{"destination", "getting the buffers", in(Stage::destination)},
          {"generate", "issuing the commands", in(Stage::generate)},
          {"wait", "waiting for the device", in(Stage::device)},
          {"link", share.command_seconds ? "waiting for the device" : "waiting for the link",
           arm.frame_seconds() - arm.time()},
          {"copy", "copying", in(Stage::copy)},
          {"strip", pass_words(workload), in(Stage::strip)},
          {"convert", "converting", in(Stage::convert)},
          {"join", "joining the parts", in(Stage::join)}};
}

DiagnoseFinding find_bottleneck(const DiagnoseOptions& options, const DiagnosePlan& plan,
                                std::vector<Arm> arms, RunFacts run_facts) {
  DiagnoseFinding finding{
      .options = options, .run_facts = std::move(run_facts), .need_device = plan.need_device};
  if (options.observed) {
    finding.observed_seconds = options.observed->seconds(arms[0].figures.moved_bytes);
    finding.explained_by =
        stages_explaining(*finding.observed_seconds, frame_parts(arms[0], options.question.scenario.share));
  }
  finding.verdict = reach_verdict(arms, plan.fixes, finding.observed_seconds, finding.run_facts.device);
  for (auto& arm : arms) arm.overall = frame_speedup(arms[0], arm, finding.verdict.rest_seconds);
  finding.arms = std::move(arms);
  settle_all(finding, plan);
  find_second_fix(finding);
  if (options.site && finding.verdict.fix) finding.forecast = forecast_of(finding, *options.site);
  if (options.target_fps) hold_against_target(finding, *options.target_fps);
  return finding;
}

DiagnoseFinding ask(const DiagnoseOptions& options, RunContext& context, RunLog& log) {
  ArmRunner runner(options.question, context, log, options.seconds);
  runner.require_room();
  // Where time is short, one round tells a clear gain, since the full rounds have the last word.
  const Trials trials{
      .why_not = [&](const Case& measured) { return why_not_here(measured, context); },
      .measure = [&](const std::vector<Case>& cases,
                     double portion) { return runner.try_out(cases, portion, 1); },
      .expect_runs = [&](std::size_t runs) { runner.expect_runs(static_cast<double>(runs)); }};
  const DiagnosePlan plan = plan_diagnose(options.question, trials);
  for (const auto& [measured, reason] : plan.skipped) runner.skip(measured, reason);
  auto arms = runner.compare(plan.cases(), 1, {.losers = plan.losers});
  auto finding = find_bottleneck(options, plan, std::move(arms), runner.run_facts());
  runner.keep(finding.arms);
  return finding;
}

}  // namespace readbench
