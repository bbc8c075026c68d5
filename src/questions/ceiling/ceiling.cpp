#include "questions/ceiling/ceiling.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "benches/device_axes.hpp"
#include "harness/kernel_choice.hpp"

namespace readbench {
namespace {

// How the question's time is divided among the parts that it has.
constexpr double kernels_weight = 13;
constexpr double conditions_weight = 8;
constexpr double numa_weight = 3;
constexpr double link_weight = 16;

// The conditions are ratios, which change little past the caches. Their many arms can take about this many
// bytes for each second of the question.
constexpr double condition_bytes_a_second = 5 * mib;
constexpr std::size_t least_condition_bytes = 32 * mib;

// The first of ours is at `first_contender`.
struct KernelCases {
  std::vector<Case> cases;
  std::size_t first_contender = 0;
};

KernelCases kernel_cases(const Question& question, const Case& reference, Ranks& ranks) {
  std::vector<Case> cases{reference.as("memcpy"), reference.as("control")};
  const auto add = [&](const std::string& kernel) {
    if (std::ranges::count(cases, kernel, &Case::arm) == 0)
      cases.push_back(reference.with(axis::kernel, kernel).as(kernel));
  };
  add("auto");
  add("library");
  add(question.scenario.method.kernel);
  for (const auto& [limit, name] : {std::pair{&hugepage_read(), "read"}, {&hugepage_write(), "write"}}) {
    cases.push_back(question.case_of(*limit)
                        .with(axis::bytes, reference[axis::bytes])
                        .with(axis::cache, reference[axis::cache])
                        .as(name));
  }
  const std::size_t first_contender = cases.size();
  for (const auto& kernel : all_kernels()) {
    if (kernel.role == Role::copy && ranks.least(isa_usable(kernel.isa) ? 1 : 0) != 0)
      add(std::string(kernel.name));
  }
  return {cases, first_contender};
}

std::vector<Case> condition_cases(const std::vector<Condition>& conditions) {
  std::vector<Case> cases;
  for (const auto& condition : conditions) {
    for (const auto& kernel : condition.kernels)
      cases.push_back(condition.measured.with(axis::kernel, kernel).as(condition.arm(kernel)));
  }
  return cases;
}

// On a link, its kinds of host memory. Otherwise memcpy under each condition.
std::vector<Likeness> likenesses(const CeilingArms& arms, Direction direction) {
  std::vector<Likeness> all;
  for (const auto& arm : arms.link.ways) {
    if (arm.measured[axis::link_direction] == direction && arm.measured[axis::engine] == LinkEngine::copy)
      all.push_back({arm.name(), host_memory_names(arm.measured[axis::host_memory]) + " memory", arm.rate()});
  }
  if (!all.empty() || arms.by_condition.empty()) return all;
  all.push_back({"reference", "no special condition", arms.kernels.front().rate()});
  for (const auto& condition : std::span(arms.conditions).subspan(2)) {
    if (condition.name == read_after_condition) continue;
    all.push_back(
        {condition.name, condition.meaning, find_arm(arms.by_condition, condition.arm("memcpy"))->rate()});
  }
  return all;
}

ObservedCopy place_observed(const CeilingFinding& finding, const Observed& observed) {
  const Arm& best = finding.arms.kernels[finding.best];
  const std::size_t bytes = best.figures.moved_bytes;
  const Direction direction = finding.options.question.scenario.method.direction;
  const auto link_rate = finding.link ? finding.link->peak_rate(direction) : std::nullopt;
  ObservedCopy copy{.rate = ratio_of(bytes, observed.seconds(bytes)), .against_link = link_rate.has_value()};
  copy.fraction = copy.rate / link_rate.value_or(best.rate());
  for (const auto& likeness : likenesses(finding.arms, direction)) {
    const double apart = mismatch(likeness.rate, copy.rate);
    if (!copy.nearest || apart < mismatch(copy.nearest->rate, copy.rate)) copy.nearest = likeness;
    if (apart <= reproduces_within) copy.reproduced_by.push_back(likeness);
  }
  return copy;
}

}  // namespace

CeilingFinding find_ceiling(const CeilingOptions& options, CeilingArms arms, RunFacts run_facts) {
  CeilingFinding finding{options, std::move(run_facts), std::move(arms)};
  const auto& kernels = finding.arms.kernels;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const bool copies = kernels[i].measured.benchmark == &hugepage_copy() && kernels[i].name() != "control";
    // One that lost early has too few samples to win by luck.
    const bool stayed = kernels[i].seconds.size() == kernels.front().seconds.size();
    if (copies && stayed && kernels[i].time() < kernels[finding.best].time()) finding.best = i;
  }
  const auto speedup = [&](const std::string& before, const std::string& after) -> std::optional<Estimate> {
    const Arm* arm = find_arm(finding.arms.by_condition, after);
    if (arm == nullptr) return {};
    return paired_speedup(find_arm(finding.arms.by_condition, before)->seconds, arm->seconds);
  };
  const Condition read_after{std::string(read_after_condition)};
  finding.huge_destination_speedup = speedup("reference-library", "dest-huge-library");
  finding.copy_then_read_speedup = speedup(read_after.arm("memcpy"), read_after.arm("library"));
  finding.copy_for_reading_speedup =
      speedup(read_after.arm("memcpy"), read_after.arm(std::string(reading_kernel)));
  if (!finding.arms.link.ways.empty()) finding.link = find_link(finding.arms.link);
  if (options.observed) finding.observed = place_observed(finding, *options.observed);
  return finding;
}

CeilingFinding ask(const CeilingOptions& options, RunContext& context, RunLog& log) {
  const Question& question = options.question;
  ArmRunner runner(question, context, log, options.seconds);
  const std::size_t bytes = options.bytes.value_or(question.scenario.workload.moved_bytes());
  const Case reference = question.case_of(hugepage_copy())
                             .with(axis::bytes, bytes)
                             .with(axis::cache, options.cache)
                             .with(axis::kernel, "memcpy");
  for (const auto threads : options.threads) static_cast<void>(context.plan_for(reference).cpus_for(threads));
  const bool has_link = !runner.device().host_only;
  if (const auto reason = has_link ? context.why_not(question.case_of(dispatch_link())) : std::nullopt)
    throw Unavailable(*reason);
  std::vector<std::vector<Case>> numa_groups;
  if (options.conditions && context.ranks().size() == 1)
    numa_groups = numa_matrix(reference.with(axis::kernel, "library"), context.topology());

  double weight_left = kernels_weight + (options.conditions ? conditions_weight : 0) +
                       (numa_groups.empty() ? 0 : numa_weight) + (has_link ? link_weight : 0);
  const auto portion = [&](double weight) {
    return weight / std::exchange(weight_left, weight_left - weight);
  };

  CeilingArms arms;
  const auto [kernels, first_contender] = kernel_cases(question, reference, context.ranks());
  const auto affordable = static_cast<std::size_t>(options.seconds * condition_bytes_a_second) / mib * mib;
  const std::size_t condition_bytes = std::min(bytes, std::max(affordable, least_condition_bytes));
  // Our kernels are raced for `auto`, and then sampled once at the least. The conditions have about as many
  // arms.
  runner.expect_runs(
      static_cast<double>(2 * kernels.size() + (first_contender + 3) * least_rounds) +
      (options.conditions ? ratio_of(condition_bytes * kernels.size() * least_rounds, bytes) : 0));
  arms.kernels = runner.compare(kernels, portion(kernels_weight), {.first_contender = first_contender});
  runner.keep(arms.kernels);
  if (has_link)
    arms.link = measure_link(question, bytes, options.other_devices, runner, portion(link_weight));
  if (options.conditions) {
    const std::size_t pieces = std::min({question.scenario.workload.commands(), condition_bytes, max_cores});
    arms.conditions = conditions_for(arms.kernels.front(), condition_bytes, pieces, options.threads, runner);
    arms.by_condition =
        runner.compare_if_room(condition_cases(arms.conditions), portion(conditions_weight), "conditions");
  }
  for (const auto& group : numa_groups) {
    std::ranges::move(
        runner.compare_if_room(group, portion(ratio_of(numa_weight, numa_groups.size())), "numa"),
        std::back_inserter(arms.numa));
  }
  return find_ceiling(options, std::move(arms), runner.run_facts());
}

}  // namespace readbench
