#include "questions/diagnose/plan.hpp"

#include <algorithm>

namespace readbench {
namespace {

// Of the time that is left.
constexpr double copy_call_portion = 0.04;
constexpr double first_step_portion = 0.1;
constexpr double later_step_portion = 0.04;

constexpr std::size_t longest_chain = 4;

// More than a spell in which the host runs at half speed could explain.
constexpr double clear_lead = 3;

// Without the GPU, only a command's cost can be put in.
bool needs_absent_device(const Fix& fix, const Scenario& before, const Scenario& after) {
  if (!fix.acts_on_device || before.runtime == Runtime::tt_metal || !before.device.soft()) return false;
  return !before.share.command_seconds || after.method.mode != Mode::gather ||
         before.method.mode == Mode::gather;
}

// A user can call only what the library exports, so `auto` is settled among those calls. Where a second pass
// reads the copy, bypassing the caches can cost that pass more than it wins.
std::string faster_copy_call(const Question& question, const Scenario& scenario, const Trials& trials) {
  if (scenario.workload.arrives_packed() && !scenario.converts()) return std::string(copying_kernel);
  const Case read = question.readback(scenario);
  const auto arms = trials.measure({read.with(axis::kernel, std::string(reading_kernel)),
                                    read.with(axis::kernel, std::string(copying_kernel))},
                                   copy_call_portion);
  return std::string(arms.back().speedup.value < least_speedup ? reading_kernel : copying_kernel);
}

// A plan of the single fixes from `before`.
DiagnosePlan fixes_from(const Question& question, const Scenario& before, const Trials& trials) {
  DiagnosePlan plan{.baseline = question.readback(before)};
  for (const Fix& fix : all_fixes()) {
    if (fix.change == nullptr || !fix.applies(before)) continue;
    Scenario after = fix.change(before);
    const Case named = question.readback(after).as(std::string(fix.name));
    if (needs_absent_device(fix, before, after)) {
      plan.need_device.emplace_back(fix.name);
      plan.skipped.emplace_back(named,
                                "its gain lies in the GPU's driver or link, and no such GPU is measured");
    } else if (const auto reason = trials.why_not(named)) {
      plan.skipped.emplace_back(named, *reason);
    } else {
      if (after.method.kernel != before.method.kernel)
        after.method.kernel = faster_copy_call(question, before, trials);
      plan.fixes.push_back(
          {&fix, after, fix.advise(before, after), question.readback(after).as(named.arm).named_like(named)});
    }
  }
  return plan;
}

// The gain of each of the plan's fixes.
std::vector<Estimate> try_fixes(const DiagnosePlan& from, const Trials& trials, double portion) {
  if (from.fixes.empty()) return {};
  std::vector<Case> cases{from.baseline};
  for (const auto& planned : from.fixes) cases.push_back(planned.measured);
  const auto arms = trials.measure(cases, portion);
  std::vector<Estimate> gains;
  for (std::size_t i = 1; i < arms.size(); ++i) gains.push_back(frame_speedup(arms.front(), arms[i]));
  return gains;
}

// The fix that surely shortens the frame most.
std::optional<std::size_t> best_step(const std::vector<Estimate>& gains) {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < gains.size(); ++i) {
    if (helps(gains[i]) && (!best || gains[i].value > gains[*best].value)) best = i;
  }
  return best;
}

std::vector<std::size_t> losers_among(const std::vector<Estimate>& gains) {
  std::vector<std::size_t> losers;
  const auto best = best_step(gains);
  for (std::size_t i = 0; best && i < gains.size(); ++i) {
    if (gains[*best].low > clear_lead * gains[i].high) losers.push_back(2 + i);
  }
  return losers;
}

}  // namespace

std::vector<Case> DiagnosePlan::cases() const {
  std::vector<Case> all{baseline.as("baseline"), baseline.as("control")};
  for (const auto& planned : fixes) all.push_back(planned.measured);
  if (chain.size() > 1) all.push_back(chain.back().measured.as("all").named_like(baseline));
  return all;
}

// A fix that is lost in the baseline's time can matter once another is in, and two that each help can undo
// each other. So the fixes are combined as a user would: make the best, and ask again.
DiagnosePlan plan_diagnose(const Question& question, const Trials& trials) {
  DiagnosePlan plan = fixes_from(question, question.scenario, trials);
  auto gains = try_fixes(plan, trials, first_step_portion);
  plan.losers = losers_among(gains);
  // One more round stands for the later steps.
  trials.expect_runs(plan.cases().size() * (least_rounds + 1) -
                     plan.losers.size() * (least_rounds - loser_rounds));
  DiagnosePlan step = plan;
  while (const auto best = best_step(gains)) {
    plan.chain.push_back(step.fixes[*best]);
    if (plan.chain.size() == longest_chain) break;
    step = fixes_from(question, plan.chain.back().after, trials);
    gains = try_fixes(step, trials, later_step_portion);
  }
  return plan;
}

}  // namespace readbench
