// Measures a question's arms in shuffled rounds, within the time that the whole question has.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/run_log.hpp"
#include "harness/sampler.hpp"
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

// What planning asks of the host. Tests script it.
struct Trials {
  std::function<std::optional<std::string>(const Case&)> why_not;

  // A measurement in `portion` of the time that is left.
  std::function<std::vector<Arm>(const std::vector<Case>&, double portion)> measure;

  // Hears how many runs like those of the last measurement are still to come.
  std::function<void(std::size_t runs)> expect_runs = [](std::size_t) {};
};

class ArmRunner {
 public:
  ArmRunner(const Question& question, RunContext& context, RunLog& log, double seconds);
  ~ArmRunner() { context_.whole_progress = nullptr; }
  ArmRunner(const ArmRunner&) = delete;
  ArmRunner& operator=(const ArmRunner&) = delete;

  [[nodiscard]] RunContext& context() const { return context_; }
  [[nodiscard]] const DeviceInfo& device() const { return device_; }

  // Throws Unavailable at once if the baseline cannot run, before any smaller measurement has taken its time.
  void require_room() const;

  // Whether the device has the case. If it does not, the arm is recorded as skipped.
  bool admits(const Case& measured);
  void skip(const Case& measured, const std::string& reason);

  // The least that the question has still to do, in runs as long as those of its last measurement, or else of
  // its first. If they cannot fit in its time, a note says how long it will take.
  void expect_runs(double runs);

  // Measures in `portion` of the time that is left. Each speedup is over the first arm.
  std::vector<Arm> compare(const std::vector<Case>& cases, double portion = 1, RoundLimits limits = {});

  // The same as a step towards an answer, which is never traced. A rough one may have as few as `least`
  // rounds.
  std::vector<Arm> try_out(const std::vector<Case>& cases, double portion, std::size_t least = least_rounds);

  // compare() and keep(), for a part that the answer can do without. Where memory is lacking, it is recorded
  // as skipped, under that name.
  std::vector<Arm> compare_if_room(const std::vector<Case>& cases, double portion, const std::string& part);

  // Saves the arms' rows, and then throws Interrupted if a signal cut their rounds short.
  void keep(std::span<const Arm> arms);

  [[nodiscard]] RunFacts run_facts() const;

 private:
  void forecast();
  [[nodiscard]] double spent_seconds() const { return to_seconds(steady_now() - start_); }

  const Question& question_;
  RunContext& context_;
  RunLog& log_;
  const DeviceInfo& device_;
  double allowed_seconds_;
  double expected_seconds_;
  double expected_runs_ = 0;
  std::optional<Nanoseconds> run_time_;
  Nanoseconds start_;
  std::vector<SkippedArm> skipped_;
};

}  // namespace readbench
