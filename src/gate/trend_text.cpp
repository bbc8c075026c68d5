#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/statistics.hpp"
#include "base/units.hpp"
#include "gate/histories.hpp"

namespace readbench {
namespace {

std::string title_of(const TrendRow& row) { return figure_title(row.name, row.measurement); }

template <class Name>
std::set<std::string> names_in(std::span<const TrendRow> rows, Name name) {
  std::set<std::string> names;
  for (const auto& row : rows) names.insert(std::invoke(name, row));
  return names;
}

// "1.25x slower in CASE", or for several the median and the one that moved most.
std::string size_of_change(std::span<const TrendRow> rows) {
  std::vector<double> ratios;
  for (const auto& row : rows) ratios.push_back(row.ratio);
  const auto cases = names_in(rows, &TrendRow::name).size();
  if (cases == 1) return fmt::format("{} in {}", format_change(median(ratios)), title_of(rows[0]));
  return fmt::format("{} in {} (most in {}: {})", format_change(median(ratios)), counted(cases, "case"),
                     title_of(rows[0]), format_change(rows[0].ratio));
}

std::string middle_day(std::span<const TrendRow> rows, Timestamp TrendRow::* date) {
  std::vector<Timestamp> dates;
  for (const auto& row : rows) dates.push_back(row.*date);
  std::ranges::sort(dates);
  return day_of(dates[dates.size() / 2]);
}

// A fact whose values are not alike in all rows is only named.
std::string facts_in(std::span<const TrendRow> rows) {
  std::map<std::string, std::set<std::pair<std::string, std::string>>> all;
  for (const auto& row : rows) {
    for (const auto& [name, values] : row.facts) all[name].insert(values);
  }
  const bool of_peers = rows[0].standing == Standing::slow_host;
  std::vector<std::string> facts;
  for (const auto& [name, values] : all) {
    const auto& [usual, own] = *values.begin();
    const auto change =
        of_peers ? fmt::format(" {} (theirs: {})", own, usual) : fmt::format(" from {} to {}", usual, own);
    facts.push_back(name + (values.size() == 1 ? change : ""));
  }
  if (facts.empty()) return of_peers ? "" : " No recorded fact changed.";
  return (of_peers ? " It differs in " : " Changed: ") + join(facts, ", ") + ".";
}

}  // namespace

std::string day_of(Timestamp time) {
  return time == Timestamp{} ? "an undated run" : split(format_timestamp(time), 'T')[0];
}

std::string describe(std::span<const TrendRow> finding) {
  const auto& first = finding[0];
  const auto hosts = some_of(names_in(finding, &TrendRow::host));
  const auto [day, earliest, latest] =
      std::tuple(middle_day(finding, &TrendRow::date), middle_day(finding, &TrendRow::earliest),
                 middle_day(finding, &TrendRow::latest));
  const auto size = size_of_change(finding);
  switch (first.standing) {
    case Standing::slow_host:
      return fmt::format("{}: {}, against {} with {}.{}", hosts, size, counted(first.peers, "peer"),
                         first.cpu, facts_in(finding));
    case Standing::missing:
      return fmt::format("{}: nothing after {} for {}{}.", hosts, day, some_of(names_in(finding, title_of)),
                         first.reason.empty() ? "" : " (" + first.reason + ")");
    case Standing::added:
      return fmt::format("{}: new from {}, {}.", hosts, day, some_of(names_in(finding, title_of)));
    case Standing::unconfirmed: return fmt::format("{}: on {}, {}.{}", hosts, day, size, facts_in(finding));
    case Standing::recovered:
      return fmt::format("{}: from {} until {}, it was {}.", hosts, day, latest, size);
    default: break;
  }
  if (first.gradual) return fmt::format("{}: a drift that shows from {}, and by now {}.", hosts, day, size);
  const auto doubt = earliest == latest ? "" : fmt::format(" (perhaps {} to {})", earliest, latest);
  return fmt::format("{}: from {}{}, {}.{}", hosts, day, doubt, size, facts_in(finding));
}

std::string describe_briefly(const TrendRow& row) {
  const auto size = format_change(row.ratio);
  const auto day = day_of(row.date);
  switch (row.standing) {
    case Standing::slow_host: return size + " than its peers";
    case Standing::missing: return "missing after " + day + (row.reason.empty() ? "" : ": " + row.reason);
    case Standing::added: return "new from " + day;
    case Standing::unconfirmed: return size + " in the newest run alone";
    case Standing::recovered:
      return fmt::format("recovered on {}, after it was {}", day_of(row.latest), size);
    default: return size + (row.gradual ? " by a drift from " : " from ") + day;
  }
}

std::string headline_of(const Trend& trend) {
  const bool by_host = trend.hosts > 1;
  std::map<Standing, std::set<std::string>> names;
  for (const auto& finding : trend.findings) {
    const bool of_hosts = by_host && finding[0].standing != Standing::missing;
    for (const auto& row : finding) names[row.standing].insert(of_hosts ? row.host : title_of(row));
  }
  std::vector<std::string> sentences;
  const auto add = [&](Standing standing, std::string_view one, std::string_view many) {
    const auto count = names[standing].size();
    const auto whole = by_host && standing != Standing::missing ? counted(trend.hosts, "host")
                                                                : counted(trend.figures, "figure");
    if (count > 0)
      sentences.push_back(fmt::format("{} of {} {}.", format_count(count), whole, count == 1 ? one : many));
  };
  add(Standing::slower, "is slower than it was", "are slower than they were");
  add(Standing::slow_host, "is slower than its peers", "are slower than their peers");
  add(Standing::missing, "is no longer measured", "are no longer measured");
  if (!trend.damaged.empty())
    sentences.push_back(format_count(trend.damaged.size()) + " of the newest runs cannot be read.");
  add(Standing::unconfirmed, "is slower in its newest run alone", "are slower in their newest runs alone");
  if (sentences.empty())
    sentences.emplace_back(trend.judged ? "Nothing is surely slower now."
                                        : "These runs are too few to judge.");
  if (!trend.silent.empty())
    sentences.push_back(counted(trend.silent.size(), "host") + (trend.silent.size() == 1 ? " has" : " have") +
                        " gone silent.");
  return join(sentences, " ");
}

}  // namespace readbench
