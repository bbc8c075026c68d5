#include "gate/trend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>
#include <tuple>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "gate/histories.hpp"
#include "results/csv_writer.hpp"

namespace readbench {
namespace {

TextMap known_facts(TextMap facts) {
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty() || fact.first == "name"; });
  return facts;
}

TextMap host_facts_of(const Run& run) {
  auto facts = run.config.host;
  facts.insert({{"version", run.config.version},
                {"commit", run.config.commit},
                {"busy_host", run.config.busy_host ? "true" : "false"}});
  for (const auto& [key, value] : run.config.tags) facts.emplace("tag " + key, value);
  return known_facts(std::move(facts));
}

TextMap case_facts_of(const Run& run, const CaseFigures& figures) {
  const auto& used = run.config.facts_of(figures.name);
  TextMap facts{{"copy_kernel", used.kernel}, {"pages", used.pages},
                {"device", used.device},      {"device_model", used.device_model},
                {"driver", used.driver},      {"runtime", used.runtime},
                {"timer", used.timer}};
  for (const auto* name : {"threads_pinned", "source_page_bytes"}) {
    if (const auto* figure = figures.find(name)) facts[name] = csv_number(std::ranges::min(figure->values));
  }
  return known_facts(std::move(facts));
}

void note_names(Trend& trend, std::string_view what, const std::set<std::string>& names) {
  if (!names.empty()) trend.notes.push_back(fmt::format("{}: {}.", what, some_of(names)));
}

// CI services lend a runner with a new name for each job. Most then have too few runs for a history of their
// own, and unlike a young fleet's hosts they never run side by side.
bool are_rented(std::span<const FleetRun> runs) {
  std::map<std::string_view, std::size_t> counts;
  std::map<std::chrono::sys_days, std::set<std::string_view>> by_day;
  std::size_t most_in_a_day = 0;
  for (const auto& run : runs) {
    ++counts[run.host];
    auto& hosts = by_day[std::chrono::floor<std::chrono::days>(run.date)];
    hosts.insert(run.host);
    most_in_a_day = std::max(most_in_a_day, hosts.size());
  }
  const auto seldom = std::ranges::count_if(runs, [&](const auto& run) { return counts[run.host] < 6; });
  return 2 * seldom > std::ssize(runs) && 2 * most_in_a_day < counts.size();
}

// A history for each figure and host, with its levels.
struct FittedFleet {
  std::deque<History> histories;
  std::map<std::string, Histories> by_host;
};

FittedFleet fitted(const Fleet& fleet, std::span<const std::string> host_of_run) {
  FittedFleet all;
  std::vector<FitGroup> groups;
  for (const auto& [key, figure] : fleet.figures) {
    std::map<std::string_view, std::vector<HistoryPoint>> by_host;
    for (const auto& point : figure.points) by_host[host_of_run[point.run]].push_back(point);
    groups.emplace_back();
    for (auto& [host, points] : by_host) {
      std::ranges::stable_sort(points, {}, &HistoryPoint::date);
      // A copy of a run in a second folder would pass for a night without noise.
      const auto copies = std::ranges::unique(
          points, {}, [](const auto& point) { return std::pair(point.date, point.log_time); });
      points.erase(copies.begin(), copies.end());
      auto& history = all.histories.emplace_back(History{&figure, std::string(host), std::move(points)});
      for (const auto& point : history.points) history.fit.measured.push_back(point.log_time);
      groups.back().push_back(&history.fit);
      all.by_host[history.host].push_back(&history);
    }
  }
  fit_levels(groups);
  return all;
}

// A rented host that was slow by itself is an outlier of the shared history, and would go unnamed.
std::set<std::string> lone_slow_hosts(const Fleet& fleet, const FittedFleet& all, double least_change) {
  std::set<std::string> hosts;
  for (const auto& [figure, host, points, fit] : all.histories) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (fit.measured[i] - fit.values[i] > std::max(least_change, fit.reach))
        hosts.insert(fleet.runs[points[i].run].host);
    }
  }
  return hosts;
}

// Returns the histories that have not ended.
Histories judge_hosts(const Fleet& fleet, FittedFleet& all, bool rented, double least_change, Trend& trend,
                      TrendRows& rows) {
  std::map<std::string, std::vector<const FleetRun*>> runs_by_host;
  Timestamp newest{};
  for (std::size_t i = 0; i < fleet.runs.size(); ++i) {
    runs_by_host[trend.host_of_run[i]].push_back(&fleet.runs[i]);
    newest = std::max(newest, fleet.runs[i].date);
  }
  trend.hosts = runs_by_host.size();
  Histories present;
  std::set<std::string> young;
  std::set<std::string> failing;
  for (auto& [host, runs] : runs_by_host) {
    std::ranges::stable_sort(runs, {}, &FleetRun::date);
    const auto histories = find_absences(all.by_host[host], runs, rows);
    find_shifts(histories, least_change, rows);
    present.insert(present.end(), histories.begin(), histories.end());
    if (std::ranges::none_of(all.by_host[host], [](const auto* one) { return one->points.size() > 2; }))
      young.insert(host);
    if (runs.back()->has_failure) failing.insert(host);
    std::vector<Timestamp> dates(runs.size());
    std::ranges::transform(runs, dates.begin(), &FleetRun::date);
    if (rented || !is_overdue(dates, newest)) continue;
    trend.silent.push_back(host);
    trend.notes.push_back(
        fmt::format("{} has gone silent: its last run is from {}.", host, day_of(dates.back())));
  }
  trend.judged = young.size() < trend.hosts;
  note_names(trend, "A case failed in the newest run of", failing);
  note_names(trend, "Not held against their own past, which takes 3 runs", young);
  return present;
}

}  // namespace

std::string figure_key(const Run& run, std::string_view name, std::string_view measurement) {
  // diagnose and padding have arms in common, which must not make one a later run of the other.
  const bool is_arm = name.find("/arm:") != std::string_view::npos;
  return std::string(name) + '\0' + lower(measurement) + '\0' + (is_arm ? run.config.command : "");
}

TrendRow History::row(Standing standing, double before, double after, std::size_t position) const {
  const double sign = figure->better == Better::lower ? 1 : -1;
  const auto& [date, run] = std::tie(points[position].date, points[position].run);
  return {.host = host,
          .name = figure->name,
          .measurement = figure->measurement,
          .standing = standing,
          .before = ratio_from_log(sign * before),
          .after = ratio_from_log(sign * after),
          .ratio = ratio_from_log(after - before),
          .run = run,
          .date = date,
          .earliest = date,
          .latest = date};
}

TrendFinder::TrendFinder(TrendOptions options)
    : options_(std::move(options)), fleet_(std::make_unique<Fleet>()) {}

TrendFinder::~TrendFinder() = default;

void TrendFinder::add(const Run& run) {
  const auto& choice = options_.figures;
  const auto& host_facts = *fleet_->facts.insert(host_facts_of(run)).first;
  FleetRun kept{run.info.start, host_name(run).empty() ? "unnamed host" : host_name(run), &host_facts};
  for (const auto& [name, facts] : run.config.cases) {
    if (!facts.skipped.empty()) kept.absences[name] = "skipped: " + facts.skipped;
    if (facts.failed.empty() || !choice.has_case(name)) continue;
    kept.absences[name] = "failed: " + facts.failed;
    kept.has_failure = true;
  }
  for (const auto& row : run.unusable) {
    if (choice.direction_of(run, row.step, row.measurement)) kept.absences.emplace(row.step, row.cause);
  }
  for_each_case(run, [&](const CaseFigures& figures) {
    if (!choice.has_case(figures.name)) return;
    const auto& case_facts = *fleet_->facts.insert(case_facts_of(run, figures)).first;
    for (const auto& figure : figures.figures) {
      const auto better = choice.direction_of(run, figures.name, figure.name);
      if (!better) continue;
      const double value = median(figure.values);
      if (value <= 0) {
        fleet_->not_positive.emplace(figures.name);
        kept.absences.emplace(figures.name, "a value is zero or negative");
        continue;
      }
      const FleetFigure first{std::string(figures.name), std::string(figure.name), *better};
      fleet_->figures.try_emplace(figure_key(run, figures.name, figure.name), first)
          .first->second.points.push_back({kept.date, fleet_->runs.size(),
                                           std::log(value) * (better == Better::lower ? 1 : -1), &host_facts,
                                           &case_facts});
    }
  });
  fleet_->runs.push_back(std::move(kept));
}

Trend TrendFinder::result(std::span<const UnreadRun> unread) const {
  const double least_change = std::log1p(options_.threshold) + 1e-12;
  const bool rented = are_rented(fleet_->runs);
  Trend trend{.runs = fleet_->runs.size(), .figures = fleet_->figures.size()};
  for (const auto& run : fleet_->runs)
    trend.host_of_run.push_back(rented ? "rented hosts with " + cpu_of(*run.facts) : run.host);
  auto all = fitted(*fleet_, trend.host_of_run);
  TrendRows rows;
  const auto present = judge_hosts(*fleet_, all, rented, least_change, trend, rows);
  if (rented) {
    trend.notes.emplace_back("These hosts seldom recur, so those with one CPU were judged as one history.");
    note_names(trend, "Slow in a single run", lone_slow_hosts(*fleet_, all, least_change));
  } else if (trend.hosts > 1) {
    std::set<std::string> alone(trend.host_of_run.begin(), trend.host_of_run.end());
    for (const auto& host : find_slow_hosts(present, least_change, rows)) alone.erase(host);
    trend.judged = trend.judged || alone.size() < trend.hosts;
    note_names(trend,
               "Not held against other hosts, for want of a peer with the same CPU and cases, or of a run on "
               "which the host was not busy",
               alone);
  }
  trend.findings = grouped_by_cause(std::move(rows));
  note_names(trend, "Values that are not above zero were left out of", fleet_->not_positive);
  for (const auto& run : unread)
    (run.is_newest ? trend.damaged : trend.notes).push_back((run.is_newest ? "" : "Left out ") + run.cause);
  return trend;
}

Trend trend_of_files(std::span<const std::string> paths, const TrendOptions& options) {
  TrendFinder finder(options);
  std::vector<std::string> notes;
  std::set<std::string> undated;
  const auto unread = read_all_runs(paths, [&](const Run& run) {
    if (run.info.start == Timestamp{}) return void(undated.insert(run.path.string()));
    finder.add(run);
    notes.insert(notes.end(), run.notes.begin(), run.notes.end());
    if (run.unusable.empty()) return;
    notes.push_back(fmt::format("Left out {}, such as {}", counted(run.unusable.size(), "row"),
                                describe_unusable(run)[0]));
  });
  auto trend = finder.result(unread);
  note_names(trend, "Left out, for want of a date with a clear day and month", undated);
  trend.notes.insert(trend.notes.end(), notes.begin(), notes.end());
  if (trend.figures > 0) return trend;
  throw UsageError(
      "no dated run holds a time or a rate to follow",
      {undated.empty() ? "check --filter, or name a figure:  --measurement NAME:lower"
                       : "give a date with a clear day and month to " + printable(*undated.begin())});
}

}  // namespace readbench
