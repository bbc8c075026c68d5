#include "report/report_data.hpp"

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "gate/change.hpp"
#include "report/short_names.hpp"
#include "report/standings.hpp"
#include "results/json_text.hpp"

namespace readbench {
namespace {

constexpr Names<Origin, 4> origin_names{"origin", {"suite", "profiler", "upstream", "google-benchmark"}};

// Every run repeats the same long names, so each is written once and then goes by its position.
class NamePool {
 public:
  std::size_t position_of(std::string_view text) { return position_in(texts_, std::string(text)); }
  std::size_t position_of(const std::vector<std::string_view>& names) { return position_in(lists_, names); }
  [[nodiscard]] const Json& entries() const { return entries_; }

 private:
  template <class Positions, class Entry>
  std::size_t position_in(Positions& positions, const Entry& entry) {
    const auto [known, is_new] = positions.try_emplace(entry, entries_.size());
    if (is_new) entries_.emplace_back(entry);
    return known->second;
  }

  std::unordered_map<std::string, std::size_t> texts_;
  std::map<std::vector<std::string_view>, std::size_t> lists_;
  Json entries_ = Json::array();
};

// Each is [case, iteration, measurement names, values, [position, target] pairs].
Json records_json(const Run& run, NamePool& pool) {
  auto records = Json::array();
  for (const auto& record : run.records) {
    std::vector<std::string_view> names;
    std::vector<double> values;
    std::vector<std::pair<std::size_t, double>> targets;
    for (const auto& [name, value, target] : record.measurements) {
      if (target) targets.emplace_back(values.size(), *target);
      names.emplace_back(name);
      values.push_back(value);
    }
    records.push_back(
        {pool.position_of(record.step), record.iteration, pool.position_of(names), values, targets});
  }
  return records;
}

// Repetitions show more of the noise than the samples of one do, so they come first.
std::optional<Estimate> interval_of(const RunFigure& summary, const Figure& figure, const CaseFigures& all) {
  if (summary.repeated) return summary.median;
  const auto* low = all.find("time_low(s)");
  const auto* high = all.find("time_high(s)");
  if (figure.name != "time(s)" || low == nullptr || high == nullptr) return {};
  return Estimate{summary.median.value, low->values.front(), high->values.front()};
}

// The figures that `compare` judges, and then any other times of our cases, which the charts need. Each is
// [case, measurement, higher is better, median, low, high].
Json figures_json(const Run& run, NamePool& pool) {
  auto list = Json::array();
  auto times = Json::array();
  for_each_case(run, [&](const CaseFigures& all) {
    for (const auto& figure : all.figures) {
      const auto better = judged_direction(run, all.name, figure.name);
      if (!better && (run.origin != Origin::suite || figure.name != "time(s)")) continue;
      const auto summary = summarize_repetitions(figure.values);
      Json entry{pool.position_of(all.name), pool.position_of(figure.name), better == Better::higher,
                 summary.median.value};
      if (const auto interval = interval_of(summary, figure, all))
        entry.insert(entry.end(), {interval->low, interval->high});
      (better ? list : times).push_back(std::move(entry));
    }
  });
  list.insert(list.end(), times.begin(), times.end());
  return list;
}

std::vector<std::string> warnings_of(const Run& run) {
  auto warnings = run.config.warnings;
  warnings.insert(warnings.end(), run.notes.begin(), run.notes.end());
  for (const auto& line : describe_unusable(run)) warnings.push_back("Left out " + line);
  if (!run.date_problem.empty()) warnings.push_back(run.date_problem);
  return warnings;
}

}  // namespace

std::string report_data(std::span<const Run> runs, std::span<const UnreadRun> unread) {
  NamePool pool;
  auto list = Json::array();
  for (const auto& run : runs) {
    list.push_back({{"name", run.name},
                    {"host", host_name(run)},
                    {"origin", origin_names(run.origin)},
                    {"start", run.info.start == Timestamp{} ? "" : format_timestamp(run.info.start)},
                    {"model", run.info.model},
                    {"config", run.info.config_params},
                    {"warnings", warnings_of(run)},
                    {"records", records_json(run, pool)},
                    {"figures", figures_json(run, pool)}});
  }
  const auto names = short_names(runs);
  auto data = standings_json(runs, unread, names);
  data["shortNames"] = std::vector<std::pair<std::string, std::string>>(names.begin(), names.end());
  data["pool"] = pool.entries();
  data["runs"] = std::move(list);
  return json_line(data);
}

}  // namespace readbench
