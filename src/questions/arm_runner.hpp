// Measures a question's arms in shuffled rounds, within the time that the whole question has.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/run_log.hpp"
#include "questions/arm.hpp"
#include "questions/question.hpp"

namespace readbench {

struct SkippedArm {
  std::string name;
  std::string reason;
};

// What a finding rests on, beside its arms.
struct RunFacts {
  DeviceInfo device;
  std::vector<SkippedArm> skipped;
  std::string cpu_model;
  double allowed_seconds = 0;
  double spent_seconds = 0;
};

class ArmRunner {
 public:
  ArmRunner(const Question& question, RunContext& context, RunLog& log, double seconds);

  [[nodiscard]] RunContext& context() const { return context_; }
  [[nodiscard]] const DeviceInfo& device() const { return device_; }

  // Throws Unavailable at once if the baseline cannot run, before any smaller measurement has taken its time.
  void require_room() const;

  // Whether the device has the case. If it does not, the arm is recorded as skipped.
  bool admits(const Case& measured);
  void skip(const Case& measured, const std::string& reason);

  // Measures in `portion` of the time that is left. Each speedup is over the first arm.
  std::vector<Arm> compare(const std::vector<Case>& cases, double portion = 1);

  // The same as a step towards an answer, whose rows are not kept and which is never traced.
  std::vector<Arm> try_out(const std::vector<Case>& cases, double portion);

  // Saves the arms' rows, and then throws Interrupted if a signal cut their rounds short.
  void keep(std::span<const Arm> arms);

  [[nodiscard]] RunFacts run_facts() const;

 private:
  const Question& question_;
  RunContext& context_;
  RunLog& log_;
  const DeviceInfo& device_;
  double allowed_seconds_;
  Nanoseconds start_;
  std::vector<SkippedArm> skipped_;
};

}  // namespace readbench
