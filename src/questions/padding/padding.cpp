#include "questions/padding/padding.hpp"

#include <algorithm>
#include <utility>

namespace readbench {
namespace {

// Of the question's time.
constexpr double prediction_portion = 0.45;

std::vector<Case> strategy_cases(const Question& question, ArmRunner& runner) {
  const Strategy today = question.scenario.method.strategy;
  const Case baseline = question.readback(question.scenario);
  std::vector<Case> cases{baseline.as(strategy_names(today)), baseline.as("control")};
  if (question.scenario.method.strip == StripPass::ttnn)
    cases.push_back(baseline.with(axis::strip, StripPass::to_torch).as("use-to-torch"));
  for (const auto& name : strategy_names.all()) {
    Scenario other = question.scenario;
    other.method.strategy = strategy_names.parse(name);
    // A direct read removes the copy, and no padding.
    if (other.method.strategy == today || other.method.strategy == Strategy::direct) continue;
    // Through ttnn, the bytes always land first, and only the pass after that can change.
    if (is_ttnn_call(other.method.strip) && other.method.strategy != Strategy::device_packed) continue;
    const Case measured = question.readback(other).as(name);
    if (runner.admits(measured)) cases.push_back(measured);
  }
  return cases;
}

bool delivers_plain_tensor(const Arm& arm) { return arm.name() != "padded" && arm.name() != "control"; }

// The arm with the shortest frame that is surely shorter than the baseline's, or else the baseline.
std::size_t best_arm(const std::vector<Arm>& arms, std::string_view except = "") {
  std::size_t best = 0;
  for (std::size_t i = 0; i < arms.size(); ++i) {
    const bool candidate =
        delivers_plain_tensor(arms[i]) && arms[i].name() != except && helps(*arms[i].overall);
    if (candidate && arms[i].frame_seconds() < arms[best].frame_seconds()) best = i;
  }
  return best;
}

}  // namespace

PaddingFinding find_best_strategy(const PaddingOptions& options, std::vector<Arm> arms,
                                  Predictions predictions, RunFacts run_facts) {
  for (auto& arm : arms) arm.overall = frame_speedup(arms.front(), arm);
  PaddingFinding finding{options, std::move(run_facts), arms, std::move(predictions)};
  const Arm* padded = find_arm(arms, "padded");
  const Arm& yardstick = padded != nullptr ? *padded : arms.front();
  for (const auto& arm : arms) {
    finding.proportional_seconds[arm.name()] =
        static_cast<double>(arm.figures.moved_bytes) / yardstick.rate();
    if (!delivers_plain_tensor(arm)) continue;
    if (options.target_fps && 1 / arm.frame_seconds() >= *options.target_fps)
      finding.meets_target.push_back(arm.name());
  }
  if (!delivers_plain_tensor(arms.front())) return finding;

  const bool matters = !is_within_round_trip(arms.front(), finding.run_facts.device);
  finding.best = matters ? best_arm(arms) : 0;
  finding.too_noisy = matters && finding.best == 0 && std::ranges::any_of(arms, [](const Arm& arm) {
                        return delivers_plain_tensor(arm) && arm.overall->high > worthwhile_speedup;
                      });
  if (const Arm* packed = find_arm(arms, "device-packed")) {
    const auto lead_over = [&](const Arm& arm) {
      return helps(*packed->overall) ? std::max(0.0, arm.frame_seconds() - packed->frame_seconds()) : 0.0;
    };
    const std::size_t rival = best_arm(arms, packed->name());
    finding.budget = {lead_over(arms.front()), lead_over(arms[rival]), rival};
  }
  return finding;
}

PaddingFinding ask(const PaddingOptions& options, RunContext& context, RunLog& log) {
  ArmRunner runner(options.question, context, log, options.seconds);
  runner.require_room();
  const auto cases = strategy_cases(options.question, runner);
  runner.expect_runs(static_cast<double>(cases.size() * (2 * prediction_rounds + least_rounds + 1)));
  auto predictions = predict(cases, runner, prediction_portion);
  auto arms = runner.compare(cases);
  auto finding = find_best_strategy(options, std::move(arms), std::move(predictions), runner.run_facts());
  runner.keep(finding.arms);
  return finding;
}

}  // namespace readbench
