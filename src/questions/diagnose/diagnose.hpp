// Why is this readback slow, and what does each fix gain?
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "questions/answer.hpp"
#include "questions/diagnose/verdict.hpp"
#include "questions/observed.hpp"

namespace readbench {

struct DiagnoseOptions {
  Subject subject;
  std::optional<Observed> observed;
  std::optional<double> target_fps;
  double seconds = 8;
};

struct DiagnoseFinding {
  DiagnoseOptions options;
  RunFacts run_facts;
  std::vector<Arm> arms;  // the baseline first, and `all` last
  std::vector<StageTime> stages;
  Verdict verdict;

  // The verdict for a program that makes its buffers with the real allocator, if it may.
  std::optional<Verdict> with_allocator;
  std::optional<bool> allocator_recycles;

  // What the recommended fix gains if the strip that we assumed to be ours is a plain loop.
  std::optional<double> gain_with_plain_strip;

  bool all_beats_fix = false;  // or, with no fix, the baseline
  std::optional<Gain> second;  // the fix that then gains most

  std::optional<double> observed_seconds;
  std::vector<StageTime> explained_by;

  std::vector<std::string> meets_target;
  std::optional<double> link_rate_needed;  // for the target, in bytes a second

  // With no link given: the frame that a card's link would hold these pages to, if it is the slower side.
  std::optional<double> card_frame_seconds;

  [[nodiscard]] double frames_per_second(const Arm& arm) const {
    return 1 / (arm.frame_seconds() + verdict.rest_seconds);
  }
};

// `arms` are the plan's cases, measured.
DiagnoseFinding find_bottleneck(const DiagnoseOptions& options, const DiagnosePlan& plan,
                                std::vector<Arm> arms, RunFacts run_facts);

DiagnoseFinding ask(const DiagnoseOptions& options, RunContext& context, RunLog& log);

std::string headline_of(const DiagnoseFinding& finding);
Answer answer_of(const DiagnoseFinding& finding);

}  // namespace readbench
