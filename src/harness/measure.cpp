#include "harness/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "harness/calibration.hpp"
#include "harness/case_setup.hpp"
#include "harness/contention.hpp"
#include "harness/operation_builder.hpp"
#include "harness/rank_merge.hpp"
#include "harness/rows.hpp"
#include "harness/sampler.hpp"
#include "harness/trace_pass.hpp"
#include "host/cgroup.hpp"
#include "host/memory.hpp"

namespace readbench {
namespace {

// Of a measurement's budget. The races of `auto` may take the one, and the rows and the freeing need the
// other.
constexpr double calibration_fraction = 0.3;
constexpr double closing_fraction = 0.02;

// These buffers take their memory only while an arm runs, after everything else has been allocated.
void require_passing_memory(const std::deque<CaseSetup>& setups) {
  std::size_t most = 0;
  for (const auto& setup : setups) {
    std::size_t bytes = 0;
    for (const auto* destination : setup.used().destinations) {
      if (!destination->stays()) bytes += destination->footprint_bytes();
    }
    most = std::max(most, bytes);
  }
  if (most != 0) require_memory(most, "the fresh destination");
}

Nanoseconds fraction_of(Nanoseconds time, double fraction) {
  return from_seconds(fraction * to_seconds(time));
}

Nanoseconds left_for_rounds(const Effort& effort, Nanoseconds spent) {
  const auto left = fraction_of(effort.budget, 1 - closing_fraction) - spent;
  return std::max(left, effort.unhurried ? effort.budget / 2 : Nanoseconds{1});
}

// Runs the rounds, and notes for each arm what happened around them.
std::vector<Observation> observe(RunContext& context, std::span<Operation> operations, ContendedClock& clock,
                                 const std::string& label, PinWatch watch, const Effort& effort) {
  std::vector<Observation> observations(operations.size());
  const auto take_peak_memory = [&](std::size_t arm, const std::function<void()>& run) {
    const MemoryMark mark;
    run();
    observations[arm].peak_memory_bytes = mark.peak_bytes();
    observations[arm].setup_memory_bytes = mark.setup_bytes();
  };
  std::optional<PssSampler> pss;
  if (context.settings().pss_sampler) {
    const ScopedAffinity unpinned(context.launch_cpus());
    pss.emplace();
  }
  context.ranks().barrier();
  const std::size_t throttled_before = Cgroups().throttled_periods();
  Sampler sampler(operations, clock, context.settings().seed,
                  {.after_run = [&] { watch.look(); },
                   .progress = [&](double done) { context.progress(label, done); },
                   .pace = effort.pace,
                   .observe_once = take_peak_memory});
  auto samples = sampler.rounds(effort.budget, effort.rounds, context.ranks());
  const std::size_t throttled = Cgroups().throttled_periods() - throttled_before;

  for (std::size_t arm = 0; arm < operations.size(); ++arm) {
    Observation& seen = observations[arm];
    seen.samples = std::move(samples[arm]);
    seen.repeats = sampler.repeats(arm);
    seen.warm_ups = sampler.warm_ups(arm);
    if (clock.knows_lost_time()) seen.samples_set_aside = sampler.samples_set_aside(arm);
    seen.threads = {watch};
    seen.throttled_periods = throttled;
    if (pss) seen.pss_peak_bytes = pss->peak_bytes();
  }
  return observations;
}

Result result_of(const CaseSetup& setup, const Operation& operation, Observation seen, Timestamp started) {
  RunContext& context = setup.resources().context();
  if (seen.throttled_periods != 0) {
    context.warn(
        "a CPU quota stopped this process while it measured, so its times may be too long; see `readbench "
        "doctor`");
  }
  if (!seen.peak_memory_bytes)
    context.warn("/proc/self/clear_refs cannot be written, so peak memory is unknown");
  if (const Team* team = setup.used().team)
    std::ranges::copy(team->worker_watches(), std::back_inserter(seen.threads));

  Result result{.measured = setup.measured(),
                .record = {.step = setup.measured().name(),
                           .start = started,
                           .end = timestamp_now(),
                           .warm_up_iterations = seen.warm_ups},
                .facts = setup.used().facts};
  for (const auto& sample : seen.samples) result.seconds.push_back(sample.seconds);
  add_placement_rows(result, seen, setup.used());
  if (context.ranks().size() > 1) merge_ranks(result, seen, context.ranks());
  add_time_rows(result, seen, operation, context.settings().share);
  return result;
}

void raise_placement_faults(RunContext& context, const Result& result) {
  if (context.settings().strict && !result.placement_faults.empty()) {
    throw Failure(
        fmt::format("{}: placement is not verified: {}", result.measured.name(),
                    join(result.placement_faults, "; ")),
        {"`readbench doctor` says how to mend it; without --strict the rows are kept, with a warning"});
  }
  for (const auto& fault : result.placement_faults) context.warn(fault + "; see `readbench doctor`");
}

}  // namespace

std::vector<Result> measure(RunContext& context, std::span<const Case> cases, Effort effort) {
  const auto begun = steady_now();
  const auto started = timestamp_now();
  const auto label = cases.size() == 1
                         ? cases.front().name()
                         : fmt::format("{} cases of {}", cases.size(), cases.front().benchmark->name);
  context.progress("setting up " + label, 0);

  context.ranks().barrier();

  // Pinned from before the first touch, which decides the node wherever binding is denied.
  const PinWatch watch{.wanted = context.plan_for(cases.front()).reader_cpus.front()};
  const ScopedAffinity pin({watch.wanted});
  SharedResources resources(context, cases);
  Calibration calibration(effort.unhurried ? std::nullopt
                                           : std::optional(fraction_of(effort.budget, calibration_fraction)));
  std::deque<CaseSetup> setups;
  std::vector<Operation> operations;
  for (const auto& measured : cases) {
    throw_if_interrupted();
    if (const auto reason = context.why_not(measured)) throw Unavailable(*reason);
    context.axis_use.note(measured, context.device_info(measured[axis::device]));
    operations.push_back(build_operation(
        setups.emplace_back(resources, measured, std::bind_front(&Calibration::pick, &calibration))));
  }
  require_passing_memory(setups);

  ContendedClock clock(setups);
  const auto set_up = clock.now();
  const auto lost_before = clock.lost();
  effort.budget = left_for_rounds(effort, set_up - begun);
  auto observations = observe(context, operations, clock, label, watch, effort);
  context.account(
      {.sampling = clock.now() - set_up, .lost = std::max(clock.lost() - lost_before, Nanoseconds{})});

  std::vector<Result> results;
  for (std::size_t arm = 0; arm < cases.size(); ++arm) {
    results.push_back(result_of(setups[arm], operations[arm], std::move(observations[arm]), started));
    raise_placement_faults(context, results.back());
  }
  if (context.trace != nullptr && pending_signal() == 0) {
    for (std::size_t arm = 0; arm < cases.size(); ++arm)
      context.trace->trace(cases[arm].name(), operations[arm]);
  }
  return results;
}

}  // namespace readbench
