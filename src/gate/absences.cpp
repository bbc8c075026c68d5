// Figures that a host no longer measures, and those that it has only begun to. A folder may hold the runs of
// several jobs, so a run speaks only of the figures that were measured together with its own.
#include <algorithm>
#include <optional>

#include "base/statistics.hpp"
#include "gate/histories.hpp"

namespace readbench {
namespace {

// Whether a figure that was measured with `companion` should have been in that one's newest run too. One that
// is measured more seldom is not yet due, and one from a single earlier run never was.
bool was_due(const History& history, const History& companion) {
  const auto date_of = &HistoryPoint::date;
  const auto first = std::ranges::lower_bound(companion.points, history.points.front().date, {}, date_of);
  const auto after = std::ranges::upper_bound(companion.points, history.points.back().date, {}, date_of);
  const auto missed = companion.points.end() - after;
  return missed > 0 && after - first <= std::ssize(history.points) &&
         (history.points.size() > 1 || missed == 1);
}

}  // namespace

bool is_overdue(std::span<const Timestamp> dates, Timestamp now) {
  if (dates.size() < 3) return false;
  std::vector<double> gaps;
  for (std::size_t i = 1; i < dates.size(); ++i)
    gaps.push_back(static_cast<double>((dates[i] - dates[i - 1]).count()));
  // Runs come in bursts and rest at weekends, so it takes a long gap, and one of over a day.
  return now - dates.back() > std::chrono::days(1) &&
         static_cast<double>((now - dates.back()).count()) > 2.5 * quantile(std::move(gaps), 0.9);
}

Histories find_absences(const Histories& host, std::span<const FleetRun* const> runs, TrendRows& rows) {
  struct Companions {
    const History* oldest = nullptr;
    const History* newest = nullptr;
  };
  std::map<std::size_t, Companions> by_run;
  for (const auto* history : host) {
    for (const auto& point : history->points) {
      auto& [oldest, newest] = by_run.try_emplace(point.run, Companions{history, history}).first->second;
      if (history->points.front().date < oldest->points.front().date) oldest = history;
      if (history->points.back().date > newest->points.back().date) newest = history;
    }
  }
  Histories present;
  for (const auto* history : host) {
    const auto& points = history->points;
    const auto add = [&](Standing standing, std::size_t position) -> TrendRow& {
      return rows.emplace_back(
          history->row(standing, points[position].log_time, points[position].log_time, position));
    };
    std::string reason;
    for (auto run = runs.rbegin(); run != runs.rend() && (*run)->date > points.back().date && reason.empty();
         ++run) {
      const auto absence = (*run)->absences.find(history->figure->name);
      if (absence != (*run)->absences.end()) reason = absence->second;
    }
    std::vector<Timestamp> dates(points.size());
    std::ranges::transform(points, dates.begin(), &HistoryPoint::date);
    // Where a whole job's cases are gone or renamed, the host's other runs show it, once there are a few.
    const bool job_ended = is_overdue(dates, runs.back()->date) && runs[runs.size() - 3]->date > dates.back();
    if (!reason.empty() || was_due(*history, *by_run[points.back().run].newest) || job_ended) {
      add(Standing::missing, points.size() - 1).reason = reason;
      continue;
    }
    present.push_back(history);
    if (points.size() < 3 && by_run[points[0].run].oldest->points[0].date < points[0].date &&
        by_run[points.back().run].newest->points.back().date == points.back().date)
      add(Standing::added, 0);
  }
  return present;
}

}  // namespace readbench
