#include "gate/trend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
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

constexpr double false_step_chance = 0.02;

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

// A copy of a run in a second folder would pass for a night without noise.
void order_by_date(History& history) {
  auto& points = history.points;
  std::ranges::stable_sort(points, {}, &HistoryPoint::date);
  const auto copies = std::ranges::unique(
      points, {}, [](const auto& point) { return std::pair(point.date, point.log_time); });
  points.erase(copies.begin(), copies.end());
  for (const auto& point : points) history.fit.values.push_back(point.log_time);
}

void note_names(std::vector<std::string>& notes, std::string_view what,
                const std::vector<std::string>& names) {
  if (!names.empty()) notes.push_back(fmt::format("{}: {}.", what, some_of(names)));
}

// Too little history to find a step is no proof that there is none.
void note_open_questions(std::span<const FigureHistories> figures, std::size_t least_runs,
                         double least_change, std::vector<std::string>& notes) {
  struct Newest {
    std::size_t runs = 0;
    double change = 0;
  };
  std::map<std::string, Newest> hosts;
  for (const auto& figure : figures) {
    for (const auto& [host, history] : figure.hosts) {
      auto& newest = hosts[host];
      newest.runs = std::max(newest.runs, history.points.size());
      const auto& fit = history.fit;
      const double change = history.points.back().log_time - fit.levels.back().mean;
      constexpr double deviations = 5;
      if (change > deviations * std::sqrt(fit.variance)) newest.change = std::max(newest.change, change);
    }
  }
  std::vector<std::string> young;
  std::vector<std::string> jumped;
  for (const auto& [host, newest] : hosts) {
    if (newest.runs < 2 * least_runs) young.push_back(host);
    if (newest.change > least_change)
      jumped.push_back(fmt::format("{} ({})", host, format_change(ratio_from_log(newest.change))));
  }
  note_names(notes, fmt::format("Slow in the newest run, which is a step if it lasts {} runs", least_runs),
             jumped);
  note_names(notes, fmt::format("Not searched for steps, which takes {} runs", 2 * least_runs), young);
}

}  // namespace

bool Trend::failed() const {
  return !slow_hosts.empty() || (!step_groups.empty() && step_groups[0][0].slower);
}

struct TrendFinder::Fleet {
  TrendOptions options;
  std::size_t runs = 0;
  std::vector<FigureHistories> figures;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> places;
  std::set<TextMap> facts;
  std::map<std::string, std::pair<Timestamp, bool>> newest;  // by host: the date, and whether a case failed
  std::vector<std::string> undated;
  std::set<std::string> not_positive;

  FigureHistories& histories_of(const Run& run, std::string_view name, std::string_view measurement) {
    // diagnose and padding have arms in common, which must not make one a later run of the other.
    const auto command = name.find("/arm:") == std::string_view::npos ? "" : run.config.command;
    const auto [place, is_new] =
        places.try_emplace({command, std::string(name), lower(measurement)}, figures.size());
    if (is_new) figures.push_back({std::string(name), std::string(measurement)});
    return figures[place->second];
  }
};

TrendFinder::TrendFinder(TrendOptions options) : fleet_(std::make_unique<Fleet>()) {
  fleet_->options = std::move(options);
}

TrendFinder::~TrendFinder() = default;

void TrendFinder::add(const Run& run) {
  auto& fleet = *fleet_;
  const auto index = fleet.runs++;
  if (run.info.start == Timestamp{}) return fleet.undated.push_back(run.path.string());
  const auto host = host_name(run).empty() ? "unnamed host" : host_name(run);
  const auto& choice = fleet.options.figures;
  const bool failed = std::ranges::any_of(run.config.cases, [&](const auto& entry) {
    return !entry.second.failed.empty() && choice.has_case(entry.first);
  });
  fleet.newest[host] = std::max(fleet.newest[host], std::pair(run.info.start, failed));

  const auto& host_facts = *fleet.facts.insert(host_facts_of(run)).first;
  for_each_case(run, [&](const CaseFigures& figures) {
    if (!choice.has_case(figures.name)) return;
    const auto& case_facts = *fleet.facts.insert(case_facts_of(run, figures)).first;
    for (const auto& figure : figures.figures) {
      const auto better = choice.direction_of(run.origin, figure.name);
      if (!better) continue;
      const double value = median(figure.values);
      if (value <= 0) {
        fleet.not_positive.emplace(figures.name);
        continue;
      }
      fleet.histories_of(run, figures.name, figure.name)
          .hosts[host]
          .points.push_back({run.info.start, index, std::log(value) * (better == Better::lower ? 1 : -1),
                             &host_facts, &case_facts});
    }
  });
}

Trend TrendFinder::result() const {
  auto figures = fleet_->figures;
  std::vector<FitGroup> groups;
  for (auto& figure : figures) {
    groups.emplace_back();
    for (auto& [host, history] : figure.hosts) {
      order_by_date(history);
      groups.back().push_back(&history.fit);
    }
  }
  const auto least_runs = fit_levels(groups, false_step_chance);
  const double least_change = std::log1p(fleet_->options.threshold) + 1e-12;

  Trend trend{.runs = fleet_->runs - fleet_->undated.size(),
              .hosts = fleet_->newest.size(),
              .figures = figures.size()};
  std::vector<std::string> failing;
  for (const auto& [host, newest] : fleet_->newest) {
    if (newest.second) failing.push_back(host);
  }
  note_names(trend.notes, "A case failed in the newest run of", failing);
  note_open_questions(figures, least_runs, least_change, trend.notes);
  trend.slow_hosts = find_slow_hosts(figures, least_change, trend.notes);
  trend.step_groups = find_steps(figures, least_change);
  note_names(trend.notes, "Left out, for want of a date with a clear day and month", fleet_->undated);
  note_names(trend.notes, "Values that are not above zero were left out of",
             {fleet_->not_positive.begin(), fleet_->not_positive.end()});
  return trend;
}

Trend find_trend(std::span<const Run> runs, const TrendOptions& options) {
  TrendFinder finder(options);
  for (const auto& run : runs) finder.add(run);
  return finder.result();
}

Trend trend_of_files(std::span<const std::string> paths, const TrendOptions& options) {
  TrendFinder finder(options);
  std::vector<std::string> notes;
  std::set<std::filesystem::path> seen;
  for (const auto& path : paths) {
    for (const auto& file : find_runs(path)) {
      try {
        const auto run = read_run(file);
        if (std::error_code ignored;
            !seen.insert(std::filesystem::weakly_canonical(run.path, ignored)).second)
          continue;
        finder.add(run);
        notes.insert(notes.end(), run.notes.begin(), run.notes.end());
        if (!run.unusable.empty()) {
          notes.push_back(fmt::format("Left out {}, such as {}", counted(run.unusable.size(), "row"),
                                      describe_unusable(run)[0]));
        }
      } catch (const UsageError& error) {
        if (file == path) throw;
        notes.push_back(std::string("Left out ") + error.what());
      }
    }
  }
  auto trend = finder.result();
  trend.notes.insert(trend.notes.end(), notes.begin(), notes.end());
  if (trend.figures > 0) return trend;
  throw UsageError("no dated run holds a time or a rate to follow",
                   {trend.notes.empty() ? "check --filter, or name a figure:  --measurement NAME:lower"
                                        : printable(trend.notes[0])});
}

}  // namespace readbench
