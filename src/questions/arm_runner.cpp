#include "questions/arm_runner.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "dispatch/soft_device.hpp"
#include "harness/measure.hpp"
#include "host/facts.hpp"
#include "host/memory.hpp"

namespace readbench {

ArmRunner::ArmRunner(const Question& question, RunContext& context, RunLog& log, double seconds)
    : question_(question),
      context_(context),
      log_(log),
      device_(context.device_info(question.scenario.device)),
      allowed_seconds_(seconds),
      start_(steady_now()) {}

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

std::vector<Arm> ArmRunner::compare(const std::vector<Case>& cases, double portion) {
  // More rounds than this narrow an interval past what separate runs can repeat.
  constexpr std::size_t most_rounds = 200;
  constexpr double least_seconds = 1e-3;
  const double left = std::max(allowed_seconds_ - to_seconds(steady_now() - start_), least_seconds);
  std::vector<Arm> arms;
  for (auto& result : measure(context_, cases, {from_seconds(left * portion), most_rounds}))
    arms.push_back({std::move(result)});
  for (auto& arm : arms) arm.speedup = paired_speedup(arms.front().seconds, arm.seconds);
  return arms;
}

std::vector<Arm> ArmRunner::try_out(const std::vector<Case>& cases, double portion) {
  auto* const trace = std::exchange(context_.trace, nullptr);
  auto arms = compare(cases, portion);
  context_.trace = trace;
  throw_if_interrupted();
  return arms;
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
          .spent_seconds = to_seconds(steady_now() - start_)};
}

}  // namespace readbench
