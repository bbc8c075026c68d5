// Dates what has changed on a host. One figure often fits two nights equally, so the figures that moved
// together and the facts that changed choose between them.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/units.hpp"
#include "gate/course.hpp"
#include "gate/histories.hpp"

namespace readbench {
namespace {

FactChanges changes_at(const History& history, std::size_t position) {
  const auto& [earlier, later] = std::tie(history.points[position - 1], history.points[position]);
  FactChanges changes;
  if (earlier.host_facts == later.host_facts && earlier.case_facts == later.case_facts) return changes;
  const auto before = earlier.facts();
  for (const auto& [name, value] : later.facts()) {
    const auto old = before.find(name);
    if (old != before.end() && old->second != value) changes[name] = {old->second, value};
  }
  return changes;
}

// A run that could be the first after a step. Scores are in units of misfit.
struct Night {
  std::size_t position = 0;
  double fit = 0;
  double evidence = 0;
};

struct FigureStep {
  const History* history = nullptr;
  Course course;
  std::map<std::pair<Timestamp, std::size_t>, Night> nights;  // by date and run
};

// A fact that changes every night says nothing, and a rare change says most.
FigureStep with_nights(const History& history, Course course) {
  const auto count = history.points.size();
  std::map<std::string, std::size_t> changes;
  for (std::size_t position = 1; position < count; ++position) {
    for (const auto& entry : changes_at(history, position)) ++changes[entry.first];
  }
  FigureStep step{&history, std::move(course)};
  for (const auto& [position, misfit] : step.course.misfits) {
    Night night{position, most_misfit - misfit};
    for (const auto& entry : changes_at(history, position))
      night.evidence = std::max(night.evidence, 2 * std::log(ratio_of(count - 1, changes[entry.first])));
    step.nights[{history.points[position].date, history.points[position].run}] = night;
  }
  return step;
}

auto scores_of(std::span<const FigureStep> steps) {
  std::map<std::pair<Timestamp, std::size_t>, double> scores;
  for (const auto& step : steps) {
    for (const auto& [when, night] : step.nights)
      scores.try_emplace(when, night.evidence).first->second += night.fit;
  }
  return scores;
}

// The night that fits the most steps best takes them, and so on for the rest.
void date_steps(std::span<FigureStep> steps, TrendRows& rows) {
  while (!steps.empty()) {
    const auto scores = scores_of(steps);
    const auto best =
        std::ranges::max_element(scores, {}, [](const auto& entry) { return entry.second; })->first;
    const auto rest =
        std::ranges::partition(steps, [&](const auto& step) { return step.nights.contains(best); });
    const auto taken = steps.first(steps.size() - rest.size());
    auto rivals = scores_of(taken);
    std::erase_if(rivals,
                  [least = rivals[best] - near_misfit](const auto& entry) { return entry.second < least; });
    for (const auto& [history, course, nights] : taken) {
      const auto position = nights.at(best).position;
      auto& row = rows.emplace_back(history->row(course.standing, course.before, course.after, position));
      row.earliest = rivals.begin()->first.first;
      row.latest = rivals.rbegin()->first.first;
      row.facts = changes_at(*history, position);
    }
    steps = steps.last(rest.size());
  }
}

}  // namespace

void find_shifts(const Histories& host, double least_change, TrendRows& rows) {
  std::vector<FigureStep> steps;
  for (const auto* history : host) {
    auto course = course_of(history->fit, least_change);
    if (!course.misfits.empty()) {
      steps.push_back(with_nights(*history, std::move(course)));
    } else if (course.standing != Standing::same) {
      const auto shows_from = course.gradual ? course.last : course.first;
      auto& row = rows.emplace_back(history->row(course.standing, course.before, course.after, shows_from));
      row.gradual = course.gradual;
      row.earliest = history->points[course.first].date;
      row.latest = history->points[course.last].date;
      if (!course.gradual) row.facts = changes_at(*history, course.first);
    }
  }
  date_steps(steps, rows);
}

// A row whose date is in doubt joins the day on which most others of its kind fall. A drift has no one day.
std::vector<TrendFinding> grouped_by_cause(TrendRows rows) {
  const auto key_of = [](const TrendRow& row, Timestamp date) {
    auto cause = row.standing == Standing::slow_host ? row.host : row.reason;
    for (const auto& entry : row.facts)
      cause += row.standing == Standing::slow_host ? "" : '\0' + entry.first;
    const bool has_day = !row.gradual && row.standing != Standing::slow_host;
    return std::tuple(row.standing, row.gradual, cause,
                      std::chrono::floor<std::chrono::days>(has_day ? date : Timestamp{}));
  };
  const auto size_of = [](const TrendRow& row) { return -std::abs(std::log(row.ratio)); };
  std::ranges::stable_sort(rows, {}, size_of);
  std::map<decltype(key_of({}, {})), std::size_t> counts;
  for (const auto& row : rows) ++counts[key_of(row, row.date)];
  std::map<decltype(counts)::key_type, TrendFinding> by_key;
  for (auto& row : rows) {
    const auto latest = row.standing == Standing::recovered ? row.date : row.latest;
    const auto day = std::ranges::max_element(counts.lower_bound(key_of(row, row.earliest)),
                                              counts.upper_bound(key_of(row, latest)), {},
                                              [](const auto& entry) { return entry.second; });
    by_key[day->first].push_back(std::move(row));
  }
  std::vector<TrendFinding> findings;
  findings.reserve(by_key.size());
  for (auto& entry : by_key) findings.push_back(std::move(entry.second));
  std::ranges::stable_sort(findings, {},
                           [&](const auto& all) { return std::pair(all[0].standing, size_of(all[0])); });
  return findings;
}

}  // namespace readbench
