#include "gate/targets.hpp"

#include <fmt/format.h>

#include <array>

#include "base/statistics.hpp"
#include "gate/figures.hpp"
#include "results/csv_table.hpp"
#include "results/csv_writer.hpp"

namespace readbench {
namespace {

namespace targets_file {
enum : std::size_t { step, measurement, min, max, relative_to };
constexpr auto columns = std::to_array<CsvColumn>({{"step_name", true},
                                                   {"measurement_name", true},
                                                   {"min", true, true},
                                                   {"max", true, true},
                                                   {.name = "relative_to", .guarded = true}});
}  // namespace targets_file

// Under the 15% at which a target is stale.
constexpr double first_target_slack = 0.10;

}  // namespace

std::vector<TargetRow> parse_targets(const Input& input) {
  namespace column = targets_file;
  CsvTable table(input, column::columns);
  const auto bound = [&](std::size_t cell) {
    const auto number = table.number(cell);
    if (number || table.text(cell).empty()) return number;
    input.refuse(
        table.line(),
        fmt::format("{} {} is not a finite number", column::columns[cell].name, excerpt(table.text(cell))),
        {"write a bare number in the measurement's unit, or leave the cell empty"});
  };
  std::vector<TargetRow> targets;
  while (table.next()) {
    TargetRow target{std::string(table.text(column::step)), std::string(table.text(column::measurement)),
                     bound(column::min), bound(column::max), std::string(table.text(column::relative_to))};
    if (target.step.empty() || target.measurement.empty()) {
      input.refuse(table.line(), "a target needs a step_name and a measurement_name",
                   {"fill them in, or remove the row"});
    }
    if (!target.min && !target.max)
      input.refuse(table.line(), "the target has neither min nor max", {"give one, or remove the row"});
    if (target.min && target.max && *target.min > *target.max) {
      input.refuse(table.line(), "min is above max",
                   {"swap them, or put quotes around a number with a decimal comma"});
    }
    targets.push_back(std::move(target));
  }
  if (targets.empty())
    input.refuse(0, "the file has a header and no targets", {"add a row, or write a new file with --update"});
  return targets;
}

std::vector<TargetRow> targets_from(const Run& run, double slack) {
  std::vector<TargetRow> targets;
  for_each_case(run, [&](const CaseFigures& figures) {
    for (const auto& figure : figures.figures) {
      const auto better = judged_direction(run, figures.name, figure.name);
      const double value = median(figure.values);
      if (!better || value <= 0) continue;
      auto& target = targets.emplace_back(TargetRow{std::string(figures.name), std::string(figure.name)});
      target.aggregate = figure.held();
      (better == Better::lower ? target.max : target.min) =
          value * (better == Better::lower ? 1 + slack : 1 - slack);
    }
  });
  if (targets.empty())
    Input{run.path.string()}.refuse(0, "the run holds no time or rate to set a target for",
                                    {"write the targets by hand"});
  return targets;
}

std::string first_targets_csv(const Run& run) {
  const auto cell = [](std::optional<double> bound) { return bound ? fmt::format("{:.5g}", *bound) : ""; };
  std::string text = "step_name,measurement_name,min,max\r\n";
  for (const auto& target : targets_from(run, first_target_slack))
    text +=
        csv_line({csv_text(target.step), csv_text(target.measurement), cell(target.min), cell(target.max)});
  return text;
}

}  // namespace readbench
