#include "gate/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace readbench {

std::optional<double> Figure::value(Aggregate aggregate) const {
  if (aggregate == held()) return median(values);
  if (aggregate == Aggregate::median) return {};
  if (aggregates != nullptr) return aggregate == Aggregate::min ? aggregates->min : aggregates->max;
  return aggregate == Aggregate::min ? std::ranges::min(values) : std::ranges::max(values);
}

const Figure* CaseFigures::find(std::string_view measurement) const {
  auto found = std::ranges::find(figures, measurement, &Figure::name);
  if (found == figures.end()) {
    found = std::ranges::find_if(
        figures, [&](const auto& figure) { return equal_ignoring_case(figure.name, measurement); });
  }
  return found == figures.end() ? nullptr : &*found;
}

void for_each_case(const Run& run, const std::function<void(CaseFigures)>& visit) {
  std::unordered_map<std::string_view, std::vector<const StepRows*>> by_case;
  for (const auto& record : run.records) by_case[record.step].push_back(&record);
  for (const auto& first : run.records) {
    const auto& records = by_case[first.step];
    if (records[0] != &first || !run.config.facts_of(first.step).failed.empty()) continue;
    CaseFigures gathered{first.step};
    std::unordered_map<std::string_view, std::size_t> places;
    for (const auto* record : records) {
      for (const auto& measurement : record->measurements) {
        const auto [place, is_new] = places.try_emplace(measurement.name, places.size());
        if (is_new) gathered.figures.push_back({measurement.name});
        gathered.figures[place->second].values.push_back(measurement.value);
      }
    }
    for (auto& figure : gathered.figures) {
      if (run.aggregates.empty()) break;
      const auto known = run.aggregates.find({first.step, std::string(figure.name)});
      if (known != run.aggregates.end()) figure.aggregates = &known->second;
    }
    visit(std::move(gathered));
  }
}

std::vector<std::string> describe_unusable(const Run& run) {
  std::vector<std::string> lines;
  lines.reserve(run.unusable.size());
  for (const auto& row : run.unusable) {
    const auto what = row.step.empty() ? "" : fmt::format("{}, {}: ", row.step, row.measurement);
    const auto line = row.line == 0 ? "" : fmt::format(":{}", row.line);
    lines.push_back(fmt::format("{}{}: {}{}", run.path.native(), line, what, row.cause));
  }
  return lines;
}

std::string format_measurement(std::string_view measurement, double value) {
  if (measurement.ends_with("(s)")) return format_seconds(value);
  return value != 0 && std::abs(value) < 1e-4 ? fmt::format("{:.3g}", value) : format_figure(value);
}

std::string figure_title(const std::string& name, const std::string& measurement) {
  return measurement == "time(s)" ? name : name + " " + measurement;
}

std::string format_change(double ratio) {
  const double factor = std::max(ratio, 1 / ratio);
  if (factor < 1.005) return "no change";
  auto number = fmt::format("{:.3g}", factor);
  if (factor < 1e6)
    number = fmt::format("{:.{}f}", factor, (factor < 1.995 ? 1 : 0) + (factor < 9.95 ? 1 : 0));
  return number + (ratio > 1 ? "x slower" : "x faster");
}

std::string some_of(const std::set<std::string>& names) {
  constexpr std::size_t most = 8;
  const std::vector shown(names.begin(),
                          std::next(names.begin(), std::min<std::ptrdiff_t>(most, std::ssize(names))));
  return join(shown, ", ") + (names.size() > most ? fmt::format(" and {} more", names.size() - most) : "");
}

double ratio_from_log(double logarithm) { return std::exp(std::clamp(logarithm, -700.0, 700.0)); }

}  // namespace readbench
