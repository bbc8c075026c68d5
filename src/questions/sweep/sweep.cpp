#include "questions/sweep/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"

namespace readbench {
namespace {

// Each is of the time that is left by then.
constexpr double total_series_portion = 0.35;
constexpr double shard_series_portion = 0.15;
constexpr double issue_portion = 0.05;

Case point_case(const SweepOptions& options, std::size_t bytes, Mode mode, std::size_t cores) {
  return options.question.case_of(dispatch_readback())
      .with(axis::bytes, bytes)
      .with(axis::cores, cores)
      .with(axis::mode, mode);
}

SweepPlan plan_sweep(const SweepOptions& options, ArmRunner& runner) {
  const std::size_t bytes = options.question.scenario.workload.moved_bytes();
  const std::size_t own = std::min(options.question.scenario.workload.commands(), max_cores);
  // 56 and 64 are Wormhole's grids, 108 is Grayskull's and 130 is Blackhole's.
  std::set<std::size_t> counts{1, 8, 56, 64, 108, 130, 512, 1024, 4096, own};
  std::erase_if(counts, [&](std::size_t count) { return count > bytes; });
  if (!options.cores.empty()) counts = {options.cores.begin(), options.cores.end()};
  if (*counts.rbegin() > bytes) {
    throw UsageError(fmt::format("{} B cannot be spread over {} cores", bytes, *counts.rbegin()),
                     {"give --cores smaller counts"});
  }
  const std::size_t shard_bytes =
      options.shard_bytes.empty() ? SweepPlan{}.shard_bytes : options.shard_bytes.front();
  if (counts.size() == 1 && *counts.begin() * shard_bytes == bytes) {
    throw UsageError("both series would be the same single point",
                     {"give more core counts, such as --cores 1,8,64"});
  }
  const auto nearest = std::ranges::min(
      counts, {}, [&](std::size_t count) { return std::abs(std::log(ratio_of(count, own))); });
  if (const auto reason = runner.context().why_not(point_case(options, bytes, Mode::per_core, nearest)))
    throw Unavailable(*reason);
  std::vector<Mode> modes;
  for (const auto& name : mode_names.all()) modes.push_back(mode_names.parse(name));
  std::erase_if(modes, [&](Mode mode) {
    return !runner.admits(point_case(options, bytes, mode, nearest).as(mode_names(mode)));
  });
  return {{counts.begin(), counts.end()}, modes, bytes, nearest, shard_bytes};
}

std::vector<Arm> measure_series(const SweepOptions& options, const SweepPlan& plan, ArmRunner& runner,
                                Series series, double portion) {
  const auto point = [&](Mode mode, std::size_t cores) {
    const std::size_t bytes = series == Series::total ? plan.total_bytes : plan.shard_bytes * cores;
    return point_case(options, bytes, mode, cores).as(point_name(series, mode, cores));
  };
  std::vector<Case> cases;
  for (const auto cores : plan.cores) {
    for (const auto mode : plan.modes) cases.push_back(point(mode, cores));
  }
  if (series == Series::total) cases.push_back(point(Mode::per_core, plan.own_cores).as("control"));
  auto arms = runner.compare(cases, portion);
  for (auto& arm : arms) {
    const Arm& per_core = *find_arm(arms, point_name(series, Mode::per_core, arm.measured[axis::cores]));
    arm.speedup = paired_speedup(per_core.seconds, arm.seconds);
    arm.overall = frame_speedup(per_core, arm);
  }
  runner.keep(arms);
  return arms;
}

CostFit fit_mode(const std::vector<Arm>& arms, Mode mode) {
  std::vector<CostPoint> points;
  for (const auto& arm : arms) {
    if (arm.measured[axis::mode] != mode || arm.name() == "control") continue;
    points.push_back({static_cast<double>(arm.measured[axis::cores]),
                      static_cast<double>(arm.figures.moved_bytes), arm.seconds});
  }
  return fit_costs(points);
}

// What dropping every command could gain. The fit rests on all points, and so is surer than one pair of them.
double most_gain(const Arm& per_core, const Arm& batched, const CostFit& fit) {
  constexpr double misfit = 2;
  const double saved =
      misfit * fit.per_command_seconds.high * static_cast<double>(per_core.measured[axis::cores]);
  const double least_frame = std::max(per_core.time() - saved, batched.device_seconds());
  return least_frame > 0 ? per_core.frame_seconds() / least_frame : HUGE_VAL;
}

// What batching surely gains by the two fits.
double least_gain(const Arm& per_core, const CostFit& alone, const CostFit& batched) {
  const double saved = (alone.per_command_seconds.low - batched.per_command_seconds.high) *
                       static_cast<double>(per_core.measured[axis::cores]);
  const double time = std::max(per_core.time() - saved, per_core.time() / 2);
  return per_core.frame_seconds() / per_core.figures.frame_seconds(time);
}

Batching outcome_of(const Estimate& gain, const Estimate& control, double least, double most) {
  if (surely_pays(gain, control) || (least > worthwhile_speedup && gain.value > least_speedup))
    return Batching::helps;
  if (most <= least_speedup) return Batching::does_not_help;
  if (helps(gain) && gain.value > control.high) return Batching::helps;
  return gain.high > worthwhile_speedup ? Batching::too_noisy : Batching::does_not_help;
}

// Those who ask which mode to use have pinned their memory, as the modes other than per-core need it to run
// behind the host's back.
ModeMap measure_map(const SweepOptions& options, ArmRunner& runner) {
  Case read = options.question.case_of(dispatch_readback());
  if (runner.device().pins_memory && !options.host_memory_given)
    read = read.with(axis::host_memory, HostMemory::pinned);
  ModeMap map =
      map_modes(read, options.cores, options.shard_bytes,
                {.why_not = [&](const Case& measured) { return runner.context().why_not(measured); },
                 .measure = [&](const std::vector<Case>& cases,
                                double portion) { return runner.try_out(cases, portion); }});
  runner.keep(map.arms);
  return map;
}

IssueCost measure_issue(const Question& question, ArmRunner& runner) {
  const auto arms =
      runner.compare({question.case_of(dispatch_generate()).with(axis::mode, Mode::per_core).as("no-waiter"),
                      question.case_of(dispatch_launch()).with(axis::mode, Mode::per_core).as("waiter")},
                     issue_portion);
  runner.keep(arms);
  return {arms[0].time() / arms[0].record.at("commands"), arms[1].record.at("generate_time(s)"),
          arms[1].count("cpu_min") == arms[1].count("cpu_max")};
}

}  // namespace

std::string point_name(Series series, Mode mode, std::size_t cores) {
  return fmt::format("{}-{}-{}", series_names(series), mode_names(mode), cores);
}

SweepFinding find_command_cost(const SweepOptions& options, const SweepPlan& plan, std::vector<Arm> arms,
                               RunFacts run_facts) {
  SweepFinding finding{options, std::move(run_facts), plan, std::move(arms)};
  for (const auto mode : plan.modes) finding.fits[mode] = fit_mode(finding.arms, mode);
  if (plan.own_cores == 1) return finding;

  const Arm& per_core = *find_arm(finding.arms, point_name(Series::total, Mode::per_core, plan.own_cores));
  const Estimate control = frame_speedup(per_core, *find_arm(finding.arms, "control"));
  for (const auto mode : plan.modes) {
    if (mode == Mode::per_core) continue;
    const Arm& batched = *find_arm(finding.arms, point_name(Series::total, mode, plan.own_cores));
    const Estimate gain = frame_speedup(per_core, batched);
    const Batching outcome = outcome_of(
        gain, control, least_gain(per_core, finding.fits.at(Mode::per_core), finding.fits.at(mode)),
        most_gain(per_core, batched, finding.fits.at(Mode::per_core)));
    // A sure gain comes before a possible one, and that before none.
    const auto rank = [](Batching of, const Estimate& by) {
      return std::tuple(of == Batching::helps, of == Batching::too_noisy, by.value);
    };
    if (rank(outcome, gain) <= rank(finding.batching, finding.gain)) continue;
    finding.batching = outcome;
    finding.best_mode = mode;
    finding.gain = gain;
  }
  return finding;
}

SweepFinding ask(const SweepOptions& options, RunContext& context, RunLog& log) {
  ArmRunner runner(options.question, context, log, options.seconds);
  const bool own_commands = runner.device().host_only;
  const SweepPlan plan = plan_sweep(options, runner);
  runner.expect_runs(static_cast<double>(plan.cores.size() * plan.modes.size() * (least_rounds + 2)));
  auto arms = measure_series(options, plan, runner, Series::total, total_series_portion);
  std::ranges::move(measure_series(options, plan, runner, Series::shard, shard_series_portion),
                    std::back_inserter(arms));
  const auto issue = own_commands ? std::optional(measure_issue(options.question, runner)) : std::nullopt;
  ModeMap map = measure_map(options, runner);
  auto finding = find_command_cost(options, plan, std::move(arms), runner.run_facts());
  finding.issue = issue;
  finding.map = std::move(map);
  return finding;
}

}  // namespace readbench
