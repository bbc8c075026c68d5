#include "questions/arm_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/units.hpp"
#include "dispatch/soft_device.hpp"
#include "harness/measure.hpp"
#include "host/facts.hpp"
#include "host/memory.hpp"

namespace readbench {
namespace {

// More rounds than this narrow an interval past what separate runs can repeat.
constexpr std::size_t most_rounds = 200;

}  // namespace

ArmRunner::ArmRunner(const Question& question, RunContext& context, RunLog& log, double seconds)
    : question_(question),
      context_(context),
      log_(log),
      device_(context.device_info(question.scenario.device)),
      allowed_seconds_(seconds),
      expected_seconds_(seconds),
      start_(steady_now()) {
  context_.whole_progress = [this] { return std::min(spent_seconds() / expected_seconds_, 0.99); };
}

void ArmRunner::require_room() const {
  const Case baseline = question_.readback(question_.scenario);
  if (const auto reason = context_.why_not(baseline)) throw Unavailable(*reason);
  const Workload& workload = question_.scenario.workload;
  // The device's copy and the output; and for a staged read, that buffer, both reused and fresh.
  const std::size_t staging = workload.arrives_packed() ? 0 : workload.moved_bytes();
  const std::size_t buffers = (staging + workload.useful_bytes()) * (is_reused(baseline[axis::dest]) ? 1 : 2);
  require_memory(workload.geometry().padded_bytes + buffers, "this workload");
  if (device_.writes_to_target) return;
  const RingSizes rings = RingSizes::for_workload(workload);
  require_pages(baseline[axis::pages], rings.issue_bytes + rings.completion_bytes,
                context_.plan_for(baseline).node);
}

bool ArmRunner::admits(const Case& measured) {
  const auto reason = context_.why_not(measured);
  if (reason) skip(measured, *reason);
  return !reason;
}

void ArmRunner::skip(const Case& measured, const std::string& reason) {
  log_.skip(measured.name(), reason);
  skipped_.push_back({measured.arm, reason});
}

void ArmRunner::expect_runs(double runs) {
  expected_runs_ = runs;
  if (run_time_) forecast();
}

void ArmRunner::forecast() {
  constexpr double overrun_worth_a_note = 1.5;
  const double seconds = spent_seconds() + std::exchange(expected_runs_, 0) * to_seconds(*run_time_);
  if (seconds <= expected_seconds_ || seconds <= spent_seconds() + 1) return;
  expected_seconds_ = seconds;
  if (seconds > overrun_worth_a_note * allowed_seconds_) {
    context_.note(
        fmt::format("this will take about {:.0f} s: at this size, a --time of {} is too short for {} rounds",
                    seconds, format_seconds(allowed_seconds_), least_rounds));
  }
}

std::vector<Arm> ArmRunner::compare(const std::vector<Case>& cases, double portion, RoundLimits limits) {
  limits.most = most_rounds;
  constexpr double least_seconds = 1e-3;
  const double left = std::max(allowed_seconds_ - spent_seconds(), least_seconds);
  const Effort effort{.budget = from_seconds(left * portion),
                      .rounds = std::move(limits),
                      .pace = [this](Nanoseconds run_time) {
                        run_time_ = run_time;
                        forecast();
                      }};
  std::vector<Arm> arms;
  for (auto& result : measure(context_, cases, effort)) arms.push_back({std::move(result)});
  for (auto& arm : arms) arm.speedup = paired_speedup(arms.front().seconds, arm.seconds);
  return arms;
}

std::vector<Arm> ArmRunner::try_out(const std::vector<Case>& cases, double portion, std::size_t least) {
  auto* const trace = std::exchange(context_.trace, nullptr);
  auto arms = compare(cases, portion, {.least = least});
  context_.trace = trace;
  throw_if_interrupted();
  return arms;
}

std::vector<Arm> ArmRunner::compare_if_room(const std::vector<Case>& cases, double portion,
                                            const std::string& part) {
  try {
    auto arms = compare(cases, portion);
    keep(arms);
    return arms;
  } catch (const Unavailable& lack) {
    if (context_.ranks().size() > 1) throw;
    skip(cases.front().as(part), lack.what());
    return {};
  }
}

void ArmRunner::keep(std::span<const Arm> arms) {
  for (const auto& arm : arms) {
    Result result = static_cast<const Result&>(arm);
    result.record.add("speedup", arm.speedup.value);
    result.record.add("speedup_low", arm.speedup.low);
    result.record.add("speedup_high", arm.speedup.high);
    if (arm.overall) result.record.add("overall_speedup", arm.overall->value);
    log_.keep(result);
  }
  log_.save(false);
  throw_if_interrupted();
}

RunFacts ArmRunner::run_facts() const {
  return {.device = device_,
          .skipped = skipped_,
          .cpu_model = host_facts().cpu_model,
          .allowed_seconds = allowed_seconds_,
          .spent_seconds = spent_seconds()};
}

}  // namespace readbench
