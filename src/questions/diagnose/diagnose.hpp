// Why is this readback slow, and what does each fix gain?
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspect/trace_site.hpp"
#include "questions/answer.hpp"
#include "questions/diagnose/verdict.hpp"
#include "questions/observed.hpp"

namespace readbench {

struct DiagnoseOptions {
  Question question;
  std::optional<Observed> observed;
  std::optional<double> target_fps;
  std::optional<inspect::TraceSite> site;  // that the scenario is a burst of
  double seconds = 8;
};

struct DiagnoseFinding {
  DiagnoseOptions options;
  RunFacts run_facts;
  std::vector<Arm> arms;  // the baseline, its control, the fixes, and last `all`
  Verdict verdict;
  std::vector<std::string> need_device;  // the fixes that only a GPU can measure

  std::vector<PlannedFix> together;  // what `all` holds, in the order to make them
  bool all_beats_fix = false;        // or, with no fix, the baseline
  std::optional<PlannedFix> second;  // the fix to make after the first

  std::optional<double> observed_seconds;
  std::vector<StageTime> explained_by;

  // For a trace: what the advised fix makes of the program, by its replay.
  std::optional<inspect::Forecast> forecast;

  std::vector<std::string> meets_target;
  std::optional<double> link_rate_needed;  // for the target, in bytes a second

  // With what is left of the user's figure.
  [[nodiscard]] double frame_seconds(const Arm& arm) const {
    return arm.frame_seconds() + verdict.rest_seconds;
  }

  // The arm of the fix to make, or else the baseline.
  [[nodiscard]] const Arm& advised() const {
    const Arm* fix = verdict.fix ? find_arm(arms, verdict.fix->planned.fix->name) : nullptr;
    return fix != nullptr ? *fix : arms.front();
  }
};

// The parts of an arm's frame, in the order in which they happen. Every arm has the same ones.
std::vector<StageTime> frame_parts(const Arm& arm, const DeviceShare& share);

// `arms` are the plan's cases, measured.
DiagnoseFinding find_bottleneck(const DiagnoseOptions& options, const DiagnosePlan& plan,
                                std::vector<Arm> arms, RunFacts run_facts);

DiagnoseFinding ask(const DiagnoseOptions& options, RunContext& context, RunLog& log);

// The parts of answer_of(): the sentences that people act on, and the JSON.
void add_opening(Answer& answer, const DiagnoseFinding& finding);
void add_json(Answer& answer, const DiagnoseFinding& finding);

Answer answer_of(const DiagnoseFinding& finding);

}  // namespace readbench
