#include "report/standings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "gate/compare.hpp"
#include "gate/trend.hpp"

namespace readbench {
namespace {

struct PageLine {
  std::vector<std::pair<std::size_t, std::size_t>> points;
  double before = 0;
  double after = 0;
  std::string standing = "same";
  int rank = 100;  // of the standing; the worst is the least
  bool alarm = false;
  std::string text;
  std::optional<std::size_t> since;
};

struct PageSeries {
  std::string name;
  std::string measurement;
  bool higher_is_better = false;
  std::map<std::string, PageLine> lines;

  [[nodiscard]] double ratio_in(const PageLine& line) const {
    if (line.before <= 0 || line.after <= 0) return 1;
    return ratio_from_log((std::log(line.after) - std::log(line.before)) * (higher_is_better ? -1 : 1));
  }
};

using AllSeries = std::map<std::string, PageSeries>;  // by figure_key

AllSeries series_of(std::span<const Run> runs, std::span<const std::string> line_of_run, bool by_date) {
  std::vector<std::size_t> order(runs.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = i;
  if (by_date) std::ranges::stable_sort(order, {}, [&](std::size_t i) { return runs[i].info.start; });
  AllSeries all;
  for (const auto i : order) {
    std::size_t position = 0;
    for_each_case(runs[i], [&](const CaseFigures& figures) {
      for (const auto& figure : figures.figures) {
        const auto better = judged_direction(runs[i], figures.name, figure.name);
        if (!better) continue;
        const PageSeries first{std::string(figures.name), std::string(figure.name), better == Better::higher};
        auto& series = all.try_emplace(figure_key(runs[i], figures.name, figure.name), first).first->second;
        auto& line = series.lines[line_of_run[i]];
        line.after = median(figure.values);
        if (line.points.empty()) line.before = line.after;
        line.points.emplace_back(i, position++);
      }
    });
  }
  return all;
}

Json series_json(const AllSeries& all) {
  using Ranked = std::pair<std::pair<int, double>, Json>;
  const auto worst_first = [](std::vector<Ranked>& items) {
    std::ranges::stable_sort(items, {}, &Ranked::first);
    auto list = Json::array();
    for (auto& item : items) list.push_back(std::move(item.second));
    return list;
  };
  std::vector<Ranked> list;
  list.reserve(all.size());
  for (const auto& [key, series] : all) {
    std::vector<Ranked> lines;
    lines.reserve(series.lines.size());
    for (const auto& [name, line] : series.lines) {
      const double ratio = series.ratio_in(line);
      lines.push_back({{line.rank, line.text.empty() ? 0 : -std::abs(std::log(ratio))},
                       {{"name", name},
                        {"points", line.points},
                        {"standing", line.standing},
                        {"alarm", line.alarm},
                        {"text", line.text},
                        {"before", line.before},
                        {"after", line.after},
                        {"change", format_change(ratio)},
                        {"since", line.since ? Json(*line.since) : nullptr}}});
    }
    auto sorted = worst_first(lines);
    list.push_back({lines[0].first,
                    {{"name", series.name},
                     {"measurement", series.measurement},
                     {"higherIsBetter", series.higher_is_better},
                     {"lines", std::move(sorted)}}});
  }
  return worst_first(list);
}

// A `sweep` after a `diagnose` is no later run of it.
std::vector<std::size_t> runs_that_share_a_case(std::span<const Run> runs) {
  std::map<std::string, std::set<std::size_t>> holders;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const auto& record : runs[i].records) holders[figure_key(runs[i], record.step, "")].insert(i);
    for (const auto& entry : runs[i].config.cases) holders[figure_key(runs[i], entry.first, "")].insert(i);
  }
  std::set<std::size_t> sharing;
  for (auto& entry : holders) {
    if (entry.second.size() > 1) sharing.merge(entry.second);
  }
  return {sharing.begin(), sharing.end()};
}

std::string shortened(const TextMap& short_names, const std::string& name) {
  const auto known = short_names.find(name);
  return known == short_names.end() ? name : known->second;
}

Json sentence_json(std::string_view standing, bool alarm, std::string_view text) {
  return {{"standing", standing}, {"alarm", alarm}, {"text", text}};
}

Json trend_finding(std::span<const Run> runs, std::span<const UnreadRun> unread, const TextMap& short_names,
                   AllSeries& all) {
  TrendFinder finder({});
  for (const auto& run : runs) finder.add(run);
  const auto trend = finder.result(unread);
  const auto names = trend.hosts > 1 ? trend.host_of_run : std::vector<std::string>(runs.size());
  all = series_of(runs, names, true);
  auto sentences = Json::array();
  for (const auto& cause : trend.damaged) sentences.push_back(sentence_json("damaged", true, cause));
  for (const auto& finding : trend.findings) {
    const auto standing = finding[0].standing;
    auto shown = finding;
    for (auto& row : shown) row.name = shortened(short_names, row.name);
    sentences.push_back(sentence_json(standing_names(standing), fails_gate(standing), describe(shown)));
    for (const auto& row : finding) {
      auto& line = all.at(figure_key(runs[row.run], row.name, row.measurement)).lines.at(names[row.run]);
      const bool is_worst = line.text.empty();
      line.text += (is_worst ? "" : "; ") + describe_briefly(row);
      if (!is_worst) continue;
      line.standing = standing_names(standing);
      line.rank = static_cast<int>(standing);
      line.alarm = fails_gate(standing);
      if (standing != Standing::slow_host) line.since = row.run;
      if (standing != Standing::missing && standing != Standing::added && standing != Standing::recovered)
        std::tie(line.before, line.after) = std::pair(row.before, row.after);
    }
  }
  return {{"source", "trend"},
          {"failed", trend.failed()},
          {"headline", headline_of(trend)},
          {"sentences", sentences},
          {"notes", trend.notes}};
}

std::string compared_text(const ComparedRow& row) {
  const auto& judgement = row.judgement;
  const auto size = judgement.ratio ? format_change(judgement.ratio->value) : "";
  const bool sure = judgement.verdict == Change::slower || judgement.verdict == Change::faster;
  const auto words = sure && !size.empty()
                         ? size
                         : change_names(judgement.verdict) + (size.empty() ? "" : " (" + size + ")");
  return words + (row.reason.empty() ? "" : ": " + row.reason);
}

std::string compared_headline(const Comparison& comparison) {
  std::vector<std::string> parts;
  const auto add = [&](std::size_t count, std::string_view what) {
    if (count > 0)
      parts.push_back(
          fmt::format("{} of {} {}.", format_count(count), counted(comparison.rows.size(), "figure"), what));
  };
  add(comparison.count(Change::slower), "got slower");
  add(comparison.count(Change::missing) + comparison.count(Change::not_comparable), "could not be compared");
  return parts.empty() ? "Nothing is surely slower." : join(parts, " ");
}

Json compare_finding(std::span<const Run> runs, std::size_t before, std::size_t after,
                     const TextMap& short_names, AllSeries& all) {
  all = series_of(runs, std::vector<std::string>(runs.size()), false);
  Comparison comparison;
  try {
    comparison = compare_runs(runs[before], runs[after]);
  } catch (const UsageError&) {
    return nullptr;  // neither holds a time or a rate, and their rows are still worth a page
  }
  std::ranges::stable_sort(comparison.rows, {}, [](const auto& row) { return row.judgement.verdict; });
  auto sentences = Json::array();
  for (const auto& row : comparison.rows) {
    const auto verdict = row.judgement.verdict;
    if (verdict == Change::same) continue;
    const auto text = compared_text(row);
    sentences.push_back(
        sentence_json(change_names(verdict), fails_gate(verdict),
                      figure_title(shortened(short_names, row.name), row.measurement) + ": " + text + "."));
    const auto series = all.find(figure_key(runs[after], row.name, row.measurement));
    if (series == all.end()) continue;
    auto& line = series->second.lines.at("");
    line = {std::move(line.points),
            row.judgement.before.value_or(line.before),
            row.judgement.after.value_or(line.after),
            change_names(verdict),
            static_cast<int>(verdict),
            fails_gate(verdict),
            text,
            {}};
    line.since = line.points.back().first;
  }
  if (comparison.count(Change::inconclusive) > 0)
    comparison.notes.emplace_back(
        "Two runs cannot settle an inconclusive change; readbench compare --exec can.");
  return {{"source", "compare"},
          {"failed", comparison.failed()},
          {"headline", compared_headline(comparison)},
          {"sentences", sentences},
          {"notes", comparison.notes}};
}

}  // namespace

Json standings_json(std::span<const Run> runs, std::span<const UnreadRun> unread,
                    const TextMap& short_names) {
  const auto sharing = runs_that_share_a_case(runs);
  const bool damaged = std::ranges::any_of(unread, &UnreadRun::is_newest);
  AllSeries all;
  auto finding = sharing.size() == 2 && !damaged
                     ? compare_finding(runs, sharing[0], sharing[1], short_names, all)
                     : trend_finding(runs, unread, short_names, all);
  if (sharing.empty() && !damaged) finding = nullptr;
  return {{"finding", std::move(finding)}, {"series", series_json(all)}};
}

}  // namespace readbench
