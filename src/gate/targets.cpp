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

std::string first_targets_csv(const Run& run) {
  std::string rows;
  for_each_case(run, [&](const CaseFigures& figures) {
    for (const auto& [measurement, values, error] : figures.figures) {
      const auto better = judged_direction(run.origin, measurement);
      const double value = median(values);
      if (!better || value <= 0) continue;
      const bool lower_is_better = better == Better::lower;
      const auto bound =
          fmt::format("{:.5g}", value * (lower_is_better ? 1 + first_target_slack : 1 - first_target_slack));
      rows += csv_line({csv_text(figures.name), csv_text(measurement), lower_is_better ? "" : bound,
                        lower_is_better ? bound : ""});
    }
  });
  if (rows.empty())
    Input{run.path.string()}.refuse(0, "the run holds no time or rate to set a target for",
                                    {"write the targets by hand"});
  return "step_name,measurement_name,min,max\r\n" + rows;
}

}  // namespace readbench
