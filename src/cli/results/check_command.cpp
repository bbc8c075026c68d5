#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "cli/output.hpp"
#include "cli/results/commands.hpp"
#include "cli/results/figure_flags.hpp"
#include "cli/results/listing.hpp"
#include "gate/change.hpp"
#include "gate/check.hpp"
#include "results/json_text.hpp"
#include "results/run_folders.hpp"

namespace readbench {
namespace {

TableRow checked_cells(const CheckedRow& row, bool names_run) {
  const auto& target = row.target;
  // More digits than elsewhere, or a narrow miss would show the same number twice.
  const auto shown = [](std::optional<double> value) { return value ? fmt::format("{:.6g}", *value) : ""; };
  return {target_verdict_names(row.verdict),
          shown(row.value),
          shown(target.min),
          shown(target.max),
          target.measurement,
          target.step,
          target.relative_to,
          names_run ? row.host : "",
          names_run ? row.run : "",
          row.reason};
}

nlohmann::ordered_json checked_json(const CheckedRow& row) {
  const auto& target = row.target;
  return {{"case", target.step},
          {"measurement", target.measurement},
          {"verdict", target_verdict_names(row.verdict)},
          {"value", or_null(row.value)},
          {"min", or_null(target.min)},
          {"max", or_null(target.max)},
          {"relative_to", or_null(target.relative_to)},
          {"reason", or_null(row.reason)},
          {"run", row.run},
          {"host", or_null(row.host)}};
}

// A file that exists may hold patterns and ratios that no run could give back.
Input write_first_targets(std::span<const std::filesystem::path> runs,
                          const std::optional<std::string>& path) {
  if (runs.size() > 1) throw UsageError("--update writes the targets of one run", {"give only that run"});
  if (!path) throw UsageError("--update needs a file to write", {"add --targets FILE"});
  require_writable(*path);
  Input file{*path, first_targets_csv(read_run(runs[0]))};
  if (!create_file(*path, file.text)) {
    throw UsageError(*path + " exists, and --update only writes a first file",
                     {"remove it to start again, or name another file"});
  }
  log_note("wrote " + *path + ", with 10% to spare on each figure");
  return file;
}

std::vector<std::filesystem::path> files_to_check(const Arguments& arguments) {
  std::vector<std::filesystem::path> files;
  const auto given = arguments.all("RUN");
  for (const auto& path : given) {
    const auto found = arguments.has("--all") ? find_runs(path) : std::vector{list_runs(path).back()};
    files.insert(files.end(), found.begin(), found.end());
  }
  if (arguments.has("--all") && std::ranges::equal(files, given, {}, &std::filesystem::path::native))
    log_warning(no_effect("--all", "folders"));
  return files;
}

TargetsFile read_targets(const Arguments& arguments, std::span<const std::filesystem::path> runs) {
  TargetsFile targets{.environment = arguments.text("--environment").value_or(""),
                      .slack = arguments.get("--threshold", parse_percent).value_or(Rules{}.threshold)};
  if (const auto path = arguments.text("--targets"); path || arguments.has("--update")) {
    const auto file = arguments.has("--update") ? write_first_targets(runs, path) : read_input(*path);
    if (trim(file.text).starts_with('{')) {
      targets.baseline = parse_run(file);
    } else {
      targets.rows = parse_targets(file);
    }
  }
  for (const auto* flag : {"--environment", "--threshold"}) {
    if (arguments.has(flag) && !targets.baseline) log_warning(no_effect(flag, "a golden as --targets"));
  }
  return targets;
}

Exit run_check(const Arguments& arguments) {
  const auto form = answer_form(arguments);
  const auto files = files_to_check(arguments);
  const auto checked = check_files(files, read_targets(arguments, files));
  const auto& rows = checked.rows;

  Listing listing{.header = {"verdict", "value", "min", "max", "measurement", "case", "relative to", "host",
                             "run", "reason"},
                  .alignment = "lrrrllllll",
                  .verdict_names = target_verdict_names.names,
                  .cells = [&](std::size_t row) { return checked_cells(rows[row], checked.runs > 1); },
                  .json = [&](std::size_t row) { return checked_json(rows[row]); },
                  .unusable = checked.unusable,
                  .notes = checked.notes};
  for (const auto& row : rows) listing.verdicts.push_back(static_cast<std::size_t>(row.verdict));
  if (std::ranges::count(rows, TargetVerdict::stale, &CheckedRow::verdict) > 0) {
    listing.notes.emplace_back(
        "A stale target is beaten by over 15%. Tighten it, or it will hide a regression.");
  }
  print_listing(listing, {{"command", "check"}, {"runs", checked.runs}}, form);
  return std::ranges::any_of(rows, [](const auto& row) { return fails_gate(row.verdict); }) ? Exit::regression
                                                                                            : Exit::done;
}

}  // namespace

Command check_command() {
  Flag runs = run_positional("RUN");
  runs.help += "; each of several must meet the targets";
  runs.repeatable = true;
  const Flags own{
      runs,
      {"--all", "", "Take every run in and below a folder, and not only its newest"},
      {"--targets", "FILE", "A CSV with step_name, measurement_name, min, max and relative_to; or a golden"},
      environment_flag(),
      {"--threshold", "PERCENT", "How much worse than a golden a figure may be (default 5%)"},
      {"--update", "", "Write a first targets file from this run"}};
  return {"check", "Does a run meet its targets?", joined({own, answer_form_flags()}), run_check};
}

}  // namespace readbench
