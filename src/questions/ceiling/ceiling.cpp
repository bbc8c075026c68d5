#include "questions/ceiling/ceiling.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "harness/kernel_choice.hpp"

namespace readbench {
namespace {

// How the question's time is divided among the parts that it has.
constexpr double kernels_weight = 13;
constexpr double conditions_weight = 8;
constexpr double numa_weight = 3;
constexpr double link_weight = 3;

std::vector<Case> kernel_cases(const Question& question, const Case& reference, Ranks& ranks) {
  std::vector<Case> cases{reference.as("memcpy"), reference.as("control")};
  const auto add = [&](const std::string& kernel) {
    if (std::ranges::count(cases, kernel, &Case::arm) == 0)
      cases.push_back(reference.with(axis::kernel, kernel).as(kernel));
  };
  add("auto");
  add("library");
  add(question.scenario.method.kernel);
  for (const auto& kernel : all_kernels()) {
    if (kernel.role == Role::copy && ranks.least(isa_usable(kernel.isa) ? 1 : 0) != 0)
      add(std::string(kernel.name));
  }
  cases.push_back(question.case_of(hugepage_read())
                      .with(axis::bytes, reference[axis::bytes])
                      .with(axis::cache, reference[axis::cache])
                      .as("read"));
  cases.push_back(question.case_of(hugepage_write())
                      .with(axis::bytes, reference[axis::bytes])
                      .with(axis::cache, reference[axis::cache])
                      .as("write"));
  return cases;
}

std::vector<Case> condition_cases(const std::vector<Condition>& conditions) {
  std::vector<Case> cases;
  for (const auto& condition : conditions) {
    for (const auto& kernel : condition.kernels)
      cases.push_back(condition.measured.with(axis::kernel, kernel).as(condition.arm(kernel)));
  }
  return cases;
}

std::vector<Case> link_cases(const Question& question, std::size_t bytes) {
  std::vector<Case> cases;
  for (const auto direction : {Direction::to_host, Direction::to_device}) {
    for (const auto memory : {HostMemory::pinned, HostMemory::registered, HostMemory::pageable}) {
      cases.push_back(question.case_of(dispatch_link())
                          .with(axis::bytes, bytes)
                          .with(axis::direction, direction)
                          .with(axis::host_memory, memory)
                          .as("link-" + direction_names(direction) + "-" + host_memory_names(memory)));
    }
  }
  return cases;
}

// The later parts need several times the kernels' memory, and that answer is worth having without them.
std::vector<Arm> measure_part(ArmRunner& runner, const std::vector<Case>& cases, double portion,
                              const std::string& part) {
  try {
    auto arms = runner.compare(cases, portion);
    runner.keep(arms);
    return arms;
  } catch (const Unavailable& lack) {
    if (runner.context().ranks().size() > 1) throw;
    runner.skip(cases.front().as(part), lack.what());
    return {};
  }
}

// On a link, its kinds of host memory. Otherwise memcpy under each condition.
std::vector<Likeness> likenesses(const CeilingArms& arms, Direction direction) {
  std::vector<Likeness> all;
  for (const auto& arm : arms.link) {
    if (arm.measured[axis::direction] == direction)
      all.push_back({arm.name(), host_memory_names(arm.measured[axis::host_memory]) + " memory", arm.rate()});
  }
  if (!all.empty() || arms.by_condition.empty()) return all;
  all.push_back({"reference", "no special condition", arms.kernels.front().rate()});
  for (const auto& condition : std::span(arms.conditions).subspan(2)) {
    if (condition.name != read_after_condition)
      all.push_back(
          {condition.name, condition.meaning, find_arm(arms.by_condition, condition.arm("memcpy"))->rate()});
  }
  return all;
}

ObservedCopy place_observed(const CeilingFinding& finding, const Observed& observed) {
  const Arm& best = finding.arms.kernels[finding.best];
  const std::size_t bytes = best.count("moved_bytes");
  const Direction direction = finding.options.question.scenario.method.direction;
  const auto link_rate = direction == Direction::to_host ? finding.to_host_rate : finding.to_device_rate;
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
    if (copies && kernels[i].time() < kernels[finding.best].time()) finding.best = i;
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
  for (const auto& arm : finding.arms.link) {
    auto& rate =
        arm.measured[axis::direction] == Direction::to_host ? finding.to_host_rate : finding.to_device_rate;
    rate = std::max(rate.value_or(0), arm.rate());
  }
  // A hypervisor can invent a link's rating, and one that was just beaten is not true.
  const double fastest = std::max(finding.to_host_rate.value_or(0), finding.to_device_rate.value_or(0));
  if (auto& pcie = finding.arms.pcie; pcie && fastest > pcie->narrowest().rate().bytes_a_second())
    pcie.reset();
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

  CeilingArms arms{
      .kernels = runner.compare(kernel_cases(question, reference, context.ranks()), portion(kernels_weight))};
  runner.keep(arms.kernels);
  if (options.conditions) {
    const std::size_t pieces = std::min({question.scenario.workload.commands(), bytes, max_cores});
    arms.conditions = conditions_for(arms.kernels.front(), pieces, options.threads, runner);
    arms.by_condition =
        measure_part(runner, condition_cases(arms.conditions), portion(conditions_weight), "conditions");
  }
  for (const auto& group : numa_groups) {
    std::ranges::move(measure_part(runner, group, portion(ratio_of(numa_weight, numa_groups.size())), "numa"),
                      std::back_inserter(arms.numa));
  }
  if (has_link) {
    arms.pcie = pcie_chain_under_load(runner.device().bus_address, [&] {
      arms.link = measure_part(runner, link_cases(question, bytes), 1, "link");
    });
  }
  return find_ceiling(options, std::move(arms), runner.run_facts());
}

}  // namespace readbench
