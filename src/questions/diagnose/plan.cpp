#include "questions/diagnose/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/units.hpp"
#include "harness/kernel_choice.hpp"
#include "hugepage/pool.hpp"
#include "questions/observed.hpp"

namespace readbench {
namespace {

// Of the question's time.
constexpr double copy_call_portion = 0.05;
constexpr double company_portion = 0.12;

// At most one fix for each slot.
using Picks = std::map<Slot, PlannedFix*>;

// Makes the changes in the order of their slots, and drops any that cannot join those before it.
Case combined(Case read, Picks& picks, RunContext& context) {
  std::erase_if(picks, [&](const auto& pick) {
    const Case changed = pick.second->fix->change(read);
    if (context.why_not(changed)) return true;
    read = changed;
    return false;
  });
  return read.as("all");
}

// By the user's frame, or where the device's share makes the two alike, by the host's time. 1 if it is not
// sure.
double sure_gain(const Arm& before, const Arm& after) {
  const Estimate overall = frame_speedup(before, after);
  const bool alike = mismatch(overall.value, 1) <= least_speedup;
  const Estimate gain = alike ? paired_speedup(before.seconds, after.seconds) : overall;
  return helps(gain) ? gain.value : 1;
}

// A user can call only what the library exports, so `auto` is settled among those calls. Where a second pass
// reads the copy, bypassing the caches can cost that pass more than it wins.
bool copy_for_reading_wins(const Situation& situation, ArmRunner& runner) {
  if (situation.workload.arrives_packed() && !situation.converts) return false;
  const Case& baseline = situation.baseline;
  const auto arms = runner.try_out(
      {baseline.with(axis::kernel, std::string(reading_kernel)), baseline.with(axis::kernel, "library")},
      copy_call_portion);
  return arms.back().speedup.value < least_speedup;
}

Case choose_company(const Case& baseline, std::vector<PlannedFix>& fixes, ArmRunner& runner) {
  Picks first;
  for (auto& planned : fixes) first.try_emplace(planned.fix->slot, &planned);

  // Each trial differs from `first` in one slot, which has another fix or none.
  std::vector<Case> trials;
  const auto trial_of = [&](Slot slot, PlannedFix* planned) {
    Picks picks = first;
    picks.erase(slot);
    if (planned != nullptr) picks[slot] = planned;
    const Case trial = combined(baseline, picks, runner.context());
    const auto found = std::ranges::find(trials, trial.name(), &Case::name);
    const auto position = static_cast<std::size_t>(found - trials.begin());
    if (found == trials.end()) trials.push_back(trial);
    return position;
  };
  std::map<PlannedFix*, std::pair<std::size_t, std::size_t>> with_and_without;
  for (auto& planned : fixes) {
    const Slot slot = planned.fix->slot;
    with_and_without[&planned] = {trial_of(slot, &planned), trial_of(slot, nullptr)};
  }
  const auto arms = trials.empty() ? std::vector<Arm>{} : runner.try_out(trials, company_portion);

  Picks picks;
  std::map<Slot, double> gains;
  for (auto& planned : fixes) {
    const Slot slot = planned.fix->slot;
    double& best = gains.try_emplace(slot, 1).first->second;
    const auto [with, without] = with_and_without.at(&planned);
    // Some strategies make no plain copy, and then the two trials differ only by noise.
    if (slot == Slot::kernel && !arms[with].facts.contains("kernel")) continue;
    const double gain = sure_gain(arms[without], arms[with]);
    if (gain <= least_speedup * best) continue;
    best = gain;
    picks[slot] = &planned;
  }
  const Case all = combined(baseline, picks, runner.context());
  for (const auto& [slot, planned] : picks) planned->gain_in_company = gains.at(slot);
  return all;
}

// What an ordinary program has where we map new pages, or where we only assume that it keeps its buffer.
std::optional<Dest> real_allocator_for(const Subject& subject, const Case& baseline) {
  if (baseline[axis::host_memory] != HostMemory::pageable) return {};
  if (baseline[axis::dest] == Dest::fresh) return Dest::malloc;
  const bool may_allocate = subject.assumes_dest() && baseline[axis::direction] == Direction::to_host;
  if (baseline[axis::dest] == Dest::zeroed || may_allocate) return Dest::vector;
  return {};
}

// Gives each fix its arm on top of `allocator`. Many are the same case as one that is measured anyway.
void add_allocator_arms(DiagnosePlan& plan, const Case& allocator, RunContext& context) {
  for (auto& planned : plan.fixes) {
    const Case changed = planned.fix->change(allocator);
    const auto is_same = [&](const Case& other) { return other.as("").name() == changed.as("").name(); };
    if (const auto same = std::ranges::find_if(plan.cases, is_same); same != plan.cases.end()) {
      planned.allocator_arm = same->arm;
    } else if (planned.fix->slot != Slot::destination && !context.why_not(changed)) {
      planned.allocator_arm = fmt::format("{}-{}", allocator_arm, planned.fix->name);
      plan.cases.push_back(changed.as(planned.allocator_arm));
    }
  }
}

bool has_huge_pages_for(const Case& measured, RunContext& context) {
  const Dest dest = measured[axis::dest];
  return (dest != Dest::huge && dest != Dest::fresh_huge) ||
         has_pages(Pages::transparent, measured[axis::workload].moved_bytes(),
                   context.plan_for(measured).node);
}

}  // namespace

DiagnosePlan plan_diagnose(const Subject& subject, bool observed, ArmRunner& runner) {
  Situation situation(subject, runner.device());
  const Case& baseline = situation.baseline;
  if (situation.can_tune_copy()) {
    situation.copy_is_read = copy_for_reading_wins(situation, runner);
    runner.context().settled_copy = situation.copy_is_read ? kernel_named(reading_kernel) : library_kernel();
  }
  DiagnosePlan plan{.cases = {baseline.as("baseline"), baseline.as("control")}};
  for (const Fix& fix : all_fixes()) {
    if (!fix.applies(situation)) continue;
    const Case changed = fix.change(baseline).as(std::string(fix.name));
    if (!has_huge_pages_for(changed, runner.context())) {
      runner.skip(changed, "this host has no transparent huge pages; see `readbench doctor`");
    } else if (runner.admits(changed)) {
      plan.fixes.push_back({&fix, fix.remedy(situation)});
      plan.cases.push_back(changed);
    }
  }
  plan.cases.push_back(choose_company(baseline, plan.fixes, runner));
  plan.listed = plan.cases.size();

  if (!observed && subject.assumes_strip() && subject.strips_after(runner.device())) {
    const Case plain = reusing(baseline).with(axis::strip, StripPass::plain);
    plan.cases.push_back(plain.as(std::string(plain_strip_arm)));
  }

  const auto dest = real_allocator_for(subject, baseline);
  const Case allocator =
      baseline.with(axis::dest, dest.value_or(Dest::vector)).as(std::string(allocator_arm));
  if (!dest || runner.context().why_not(allocator)) return plan;
  if (is_reused(baseline[axis::dest])) {
    // Such a program's first fix would be to do what the baseline does.
    plan.cases.push_back(allocator);
    const Fix& reuse = *std::ranges::find(all_fixes(), "reuse-destination", &Fix::name);
    plan.fixes.insert(plan.fixes.begin(), {&reuse, reuse.remedy(situation)});
  } else {
    plan.cases.insert(plan.cases.begin() + 2, allocator);
    ++plan.listed;
  }
  add_allocator_arms(plan, allocator, runner.context());
  return plan;
}

}  // namespace readbench
