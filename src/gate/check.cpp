#include "gate/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <unordered_set>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "gate/case_index.hpp"
#include "gate/figures.hpp"

namespace readbench {
namespace {

constexpr double stale_fraction = 0.15;

CheckedRow checked(TargetRow target, double value) {
  const auto& [min, max] = std::pair(target.min, target.max);
  auto verdict = TargetVerdict::met;
  if ((min && value < *min) || (max && value > *max)) {
    verdict = TargetVerdict::missed;
  } else if (!min || !max) {
    // A range says that the value belongs inside it, and no share of zero can be measured.
    const double bound = min ? *min : *max;
    if (bound != 0 && std::abs(value / bound - 1) > stale_fraction + 1e-12) verdict = TargetVerdict::stale;
  }
  return {std::move(target), verdict, value};
}

CheckedRow unchecked(TargetRow target, std::string reason) {
  return {std::move(target), TargetVerdict::missing, {}, std::move(reason)};
}

// Cases without a figure are among them, or a * would pass over those.
std::vector<CaseFigures> every_case(const Run& run) {
  std::vector<CaseFigures> cases;
  std::unordered_set<std::string_view> seen;
  const auto add = [&](CaseFigures figures) {
    if (seen.insert(figures.name).second) cases.push_back(std::move(figures));
  };
  for_each_case(run, add);
  for (const auto& [name, facts] : run.config.cases) add({name});
  for (const auto& row : run.unusable) add({row.step});
  return cases;
}

// Each case's own name, and after them all the name that it shares with others, or else its own again.
std::vector<std::string_view> names_to_match(const Run& run, const std::vector<CaseFigures>& cases) {
  std::vector<std::string_view> names;
  names.reserve(cases.size());
  for (const auto& figures : cases) names.push_back(figures.name);
  if (run.shared_names.empty()) return names;
  for (const auto& figures : cases) {
    const auto shared = run.shared_names.find(figures.name);
    names.push_back(shared == run.shared_names.end() ? figures.name : shared->second);
  }
  return names;
}

class Checker {
 public:
  explicit Checker(const Run& run) : run_(run), cases_(every_case(run)), index_(names_to_match(run, cases_)) {
    for (const auto& row : run.unusable) unusable_.try_emplace({row.step, lower(row.measurement)}, row.cause);
  }

  void check(const TargetRow& target, std::vector<CheckedRow>& rows) const {
    const auto before = rows.size();
    std::string reason = "no case matches";
    for (const auto* figures : matching(target.step)) {
      auto named = target;
      named.step = figures->name;
      const auto& facts = run_.config.facts_of(figures->name);
      const auto unusable = unusable_.find({figures->name, lower(target.measurement)});
      if (const auto* figure = figures->find(target.measurement)) {
        const auto aggregate = target.aggregate.value_or(figure->held());
        if (const auto value = figure->value(aggregate); !value) {
          rows.push_back(
              unchecked(std::move(named), "the run does not have the " + aggregate_names(aggregate)));
        } else {
          rows.push_back(target.relative_to.empty() ? checked(std::move(named), *value)
                                                    : check_ratio(target.step, std::move(named), *value));
        }
      } else if (!facts.failed.empty()) {
        rows.push_back(unchecked(std::move(named), "failed: " + facts.failed));
      } else if (!facts.skipped.empty()) {
        rows.push_back(unchecked(std::move(named), "skipped: " + facts.skipped));
      } else if (unusable != unusable_.end()) {
        rows.push_back(unchecked(std::move(named), std::string(unusable->second)));
      } else {
        reason = "no matching case has this measurement";
      }
    }
    if (rows.size() == before) rows.push_back(unchecked(target, reason));
  }

 private:
  [[nodiscard]] std::vector<const CaseFigures*> matching(std::string_view pattern) const {
    std::vector<const CaseFigures*> found;
    for (const auto place : index_.matching(pattern)) found.push_back(&cases_[place % cases_.size()]);
    // A name with a * in it, as in BM<char*>, stands for itself.
    const auto is_named = [&](const CaseFigures* figures) { return shared_name(figures->name) == pattern; };
    if (std::ranges::any_of(found, is_named)) std::erase_if(found, std::not_fn(is_named));
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    return found;
  }

  [[nodiscard]] std::string_view shared_name(std::string_view name) const {
    const auto shared = run_.shared_names.find(name);
    return shared == run_.shared_names.end() ? name : shared->second;
  }

  // With as many stars as step_name, relative_to repeats what each of those stood for.
  [[nodiscard]] std::string filled_in(std::string_view pattern, const TargetRow& target) const {
    const auto name = lower(shared_name(target.step));
    auto stars = match_stars(pattern, shared_name(target.step));
    if (!stars) stars = match_stars(lower(pattern), name);
    const auto parts = split(target.relative_to, '*');
    if (!stars || parts.size() != stars->size() + 1) return target.relative_to;
    auto filled = parts[0];
    for (std::size_t i = 0; i < stars->size(); ++i) filled.append((*stars)[i]).append(parts[i + 1]);
    return filled;
  }

  [[nodiscard]] CheckedRow check_ratio(std::string_view pattern, TargetRow target, double value) const {
    target.relative_to = filled_in(pattern, target);
    const auto bases = matching(target.relative_to);
    if (bases.size() != 1) {
      return unchecked(std::move(target), fmt::format("relative_to matches {}, and must match one",
                                                      counted(bases.size(), "case")));
    }
    target.relative_to = bases[0]->name;
    const auto* base = bases[0]->find(target.measurement);
    if (base == nullptr) return unchecked(std::move(target), "the relative_to case lacks this measurement");
    const double ratio = value / median(base->values);
    if (!std::isfinite(ratio)) return unchecked(std::move(target), "the relative_to case's figure is zero");
    return checked(std::move(target), ratio);
  }

  const Run& run_;
  std::vector<CaseFigures> cases_;
  CaseIndex index_;
  std::map<std::pair<std::string_view, std::string>, std::string_view> unusable_;
};

void check_own_targets(const Run& run, std::vector<CheckedRow>& rows) {
  TargetedValues groups;
  for (const auto& record : run.records) gather_targeted(record, groups);
  for (const auto& [key, values] : groups) {
    const auto& [step, measurement, least] = key;
    rows.push_back(checked({std::string(step), std::string(measurement), least}, median(values)));
  }
  for (const auto& row : run.unusable) {
    if (row.has_target) rows.push_back(unchecked({row.step, row.measurement}, row.cause));
  }
}

}  // namespace

std::vector<CheckedRow> check_run(const Run& run, std::span<const TargetRow> targets) {
  std::vector<CheckedRow> rows;
  if (!targets.empty()) {
    const Checker checker(run);
    for (const auto& target : targets) checker.check(target, rows);
  }
  check_own_targets(run, rows);
  return rows;
}

CheckedRuns check_files(std::span<const std::filesystem::path> files, const TargetsFile& given) {
  CheckedRuns all;
  std::set<std::filesystem::path> seen;
  for (const auto& file : files) {
    const auto run = read_run(file);
    // results/*.csv names each run twice.
    if (std::error_code ignored; !seen.insert(std::filesystem::weakly_canonical(run.path, ignored)).second)
      continue;
    auto targets = given.rows;
    if (given.baseline) {
      const auto baseline = golden_for(*given.baseline, run, given.environment);
      targets = targets_from(baseline, given.slack);
      std::ranges::move(describe_unusable(baseline), std::back_inserter(all.unusable));
      std::ranges::copy(baseline.notes, std::back_inserter(all.notes));
    }
    auto rows = check_run(run, targets);
    if (rows.empty()) {
      throw UsageError(run.path.string() + " has no targets of its own",
                       {"give --targets FILE; with --update it is written from this run"});
    }
    for (auto& row : rows) {
      row.run = run.path;
      row.host = host_name(run);
      all.rows.push_back(std::move(row));
    }
    std::ranges::move(describe_unusable(run), std::back_inserter(all.unusable));
    std::ranges::copy(run.notes, std::back_inserter(all.notes));
    if (run.config.busy_host)
      all.notes.push_back(run.path.string() + " was measured while the host was busy with other work.");
    ++all.runs;
  }
  return all;
}

}  // namespace readbench
