#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <random>

#include "base/interrupt.hpp"
#include "base/units.hpp"
#include "cli/output.hpp"
#include "cli/results/commands.hpp"
#include "cli/results/compare_output.hpp"
#include "cli/results/figure_flags.hpp"
#include "gate/rounds.hpp"
#include "results/run_folders.hpp"

namespace readbench {
namespace {

constexpr std::size_t any_count = std::numeric_limits<std::size_t>::max();

Renaming parse_pair(const std::string& text) {
  const auto equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw UsageError("--pair: " + excerpt(text) + " is not OLD=NEW",
                     {"for example: --pair strip-after=device-packed"});
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

CompareOptions compare_options(const Arguments& arguments) {
  CompareOptions options{.figures = figure_choice(arguments),
                         .across_hosts = arguments.has("--across-hosts"),
                         .environment = arguments.text("--environment").value_or("")};
  auto& rules = options.rules;
  rules.threshold = arguments.get("--threshold", parse_percent).value_or(rules.threshold);
  rules.margin = std::max(rules.threshold, arguments.get("--margin", parse_percent).value_or(rules.margin));
  rules.paired = arguments.has("--exec");
  for (const auto& text : arguments.all("--pair")) options.renamings.push_back(parse_pair(text));
  for (const auto* flag :
       rules.paired ? std::vector{"--old", "--new", "--runs"} : std::vector{"--time", "--seed", "--out"}) {
    if (!arguments.has(flag)) continue;
    throw UsageError(fmt::format("{} has no meaning {} --exec", flag, rules.paired ? "with" : "without"),
                     {"leave it out"});
  }
  return options;
}

std::vector<std::filesystem::path> files_of(Side side, const Arguments& arguments,
                                            std::vector<std::string>& notes) {
  const auto parse_runs = [](const std::string& text) {
    return text == "all" ? any_count : parse_count(text, 1, 100000);
  };
  const auto wanted = arguments.get("--runs", parse_runs);
  auto paths = arguments.all(side == Side::before ? "--old" : "--new");
  paths.insert(paths.begin(), *arguments.text(side == Side::before ? "OLD" : "NEW"));
  std::vector<std::filesystem::path> chosen;
  for (const auto& path : paths) {
    const auto files = list_runs(path);
    if (!wanted && files.size() > 1) {
      notes.push_back(fmt::format(
          "{} holds {} runs, and only the newest was read. --runs all takes the noise from them all.", path,
          files.size()));
    }
    std::ranges::copy(std::span(files).last(std::min(files.size(), wanted.value_or(1))),
                      std::back_inserter(chosen));
  }
  return chosen;
}

Comparison compare_saved(const Arguments& arguments, const CompareOptions& options) {
  std::vector<std::string> notes;
  auto comparison = compare_files(
      {files_of(Side::before, arguments, notes), files_of(Side::after, arguments, notes)}, options);
  comparison.notes.insert(comparison.notes.end(), notes.begin(), notes.end());
  return comparison;
}

Comparison compare_commands(const Arguments& arguments, const CompareOptions& options) {
  const auto parse_seed = [](const std::string& text) { return parse_count(text, 0, any_count); };
  return run_rounds({.commands = {*arguments.text("OLD"), *arguments.text("NEW")},
                     .seconds = arguments.get("--time", parse_seconds).value_or(60),
                     .seed = arguments.get("--seed", parse_seed).value_or(std::random_device{}()),
                     .keep = arguments.text("--out"),
                     .progress = show_progress},
                    options);
}

void warn_of_idle_flags(const Arguments& arguments, const Comparison& comparison) {
  const auto is_folder = [&](const char* name) {
    return std::ranges::any_of(arguments.all(name), [](const std::string& path) {
      std::error_code ignored;
      return std::filesystem::is_directory(path, ignored);
    });
  };
  if (arguments.has("--runs") && std::ranges::none_of(std::array{"OLD", "NEW", "--old", "--new"}, is_folder))
    log_warning(no_effect("--runs", "folders"));
  if (arguments.has("--across-hosts") && !comparison.hosts_differ() &&
      std::ranges::all_of(comparison.rows, [](const auto& row) { return row.reason.empty(); }))
    log_warning(no_effect("--across-hosts", "runs from different hosts"));
  if (arguments.has("--environment") && !comparison.has_golden)
    log_warning(no_effect("--environment", "goldens"));
  const auto margin = arguments.get("--margin", parse_percent);
  if (!margin) return;
  if (std::ranges::none_of(comparison.rows,
                           [](const auto& row) { return uses_margin(row.judgement.basis); })) {
    log_warning(no_effect("--margin", "readbench's own runs, several runs a side, and --exec"));
  } else if (*margin < comparison.rules.threshold) {
    log_warning(
        fmt::format("--margin is raised to the threshold of {:g}%", 100 * comparison.rules.threshold));
  }
}

Exit run_compare(const Arguments& arguments) {
  const auto form = answer_form(arguments);
  const auto options = compare_options(arguments);
  auto comparison =
      options.rules.paired ? compare_commands(arguments, options) : compare_saved(arguments, options);
  const bool failed = comparison.failed();
  warn_of_idle_flags(arguments, comparison);
  print_comparison(std::move(comparison), options, form);
  throw_if_interrupted();
  return failed ? Exit::regression : Exit::done;
}

}  // namespace

Command compare_command() {
  const Flags own{
      run_positional("OLD"),
      {.name = "NEW", .value = "RUN", .help = "The same, for the run to be judged", .required = true},
      {"--margin", "PERCENT",
       fmt::format("The noise allowed with one run a side (default {:g}%)", 100 * Rules{}.margin)},
      {.name = "--pair",
       .value = "OLD=NEW",
       .help = "Replace this text in the old side's case names; repeatable",
       .repeatable = true},
      {"--across-hosts", "", "Give ratios although the hosts differ"},
      environment_flag(),
      {"--runs", "N|all", "Read this many of a folder's newest runs (default 1)"},
      {.name = "--old",
       .value = "RUN",
       .help = "A further run of the old side; repeatable",
       .repeatable = true},
      {.name = "--new",
       .value = "RUN",
       .help = "A further run of the new side; repeatable",
       .repeatable = true},
      {"--exec", "", "OLD and NEW are shell commands that write a run to {out}; run them in shuffled rounds"},
      {"--time", "SECONDS", "With --exec: the time for all rounds (default 60)"},
      {"--seed", "N", "With --exec: the seed of the order"},
      {"--out", "DIR", "With --exec: keep each round's results in this new folder"}};
  return {"compare", "Did anything get slower?", joined({own, figure_flags(), answer_form_flags()}),
          run_compare};
}

}  // namespace readbench
