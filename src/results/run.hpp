// A finished run, read back from its files. Every function here throws UsageError with the file, the line and
// the cause for a file that it cannot trust.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "results/input.hpp"
#include "results/step_rows.hpp"

namespace readbench {

// Who measured. `suite` includes the Google Benchmark JSON of our own cases.
enum class Origin { suite, profiler, upstream, google_benchmark };

using TextMap = std::map<std::string, std::string, std::less<>>;

// What a case really used, or why it has no figures. Unknown facts are empty, here and below.
struct CaseFacts {
  std::string kernel;
  std::string pages;
  std::string device;
  std::string device_model;
  std::string timer;
  std::string skipped;
  std::string failed;
  std::string driver;
  std::string runtime;
};

// The common parts of config_params. The rest, such as a question's verdict, is in RunInfo::config_params.
struct RunConfig {
  std::string version;
  std::string commit;
  std::string command;
  TextMap tags;
  TextMap host;  // name, cpu_model, kernel and so on; values that are not text are JSON
  std::vector<std::string> warnings;
  bool complete = true;
  bool busy_host = false;  // others took much of the CPU
  std::map<std::string, CaseFacts, std::less<>> cases;

  [[nodiscard]] const CaseFacts& facts_of(std::string_view name) const;
};

// A row that gave no figure, or whose target is not a number.
struct UnusableRow {
  std::size_t line = 0;
  std::string step;
  std::string measurement;
  std::string cause;
  bool has_target = false;
};

// The cells of a measurement row for which a StepRows has no place.
struct RowExtras {
  std::optional<std::size_t> warm_up_iterations;
  std::optional<double> device_power;
  std::optional<double> device_temperature;
};

enum class Better { lower, higher };

// A mean stands in for the median.
enum class Aggregate { median, min, max };

// Of a figure whose repetitions are not in the file.
struct Aggregates {
  Aggregate held = Aggregate::median;  // the one that is its record's value
  std::optional<double> min;
  std::optional<double> max;
  std::optional<double> uncertainty;  // how far the true median may lie from the value
};

// NOLINTNEXTLINE(misc-no-recursion): a golden's environments are runs, which hold none themselves.
struct Run {
  std::filesystem::path path;  // the file that holds the figures
  std::string name;            // <ts> of a pair, or else the file's name without its extension
  Origin origin = Origin::upstream;
  RunInfo info;  // for Google Benchmark, config_params is the file's context
  RunConfig config;

  // In the file's order. Google Benchmark's real_time is time(s), its cpu_time is cpu_time(s), and its
  // counters keep their names.
  std::vector<StepRows> records;
  std::vector<UnusableRow> unusable;
  std::vector<std::string> notes;  // sentences for the user, each starting with a file's path

  // The first date that could not be read, with its place. Such dates are Timestamp{}.
  std::string date_problem;

  TextMap other_columns;  // the run file's filled cells that RunInfo lacks
  std::map<std::pair<std::size_t, std::size_t>, RowExtras> extras;  // by record and measurement; sparse

  // Google Benchmark lets benchmarks share a name. They are "NAME #1" and so on here, and this gives their
  // NAME.
  TextMap shared_names;
  std::map<std::pair<std::string, std::string>, Aggregates> aggregates;  // by case and measurement

  // The measurements to judge, where the file says which they are.
  std::map<std::string, Better, std::less<>> metrics;
  // A golden of one environment has its name. One of several has a run for each, and its own cases are
  // "ENVIRONMENT: CASE".
  std::string environment;
  std::vector<Run> environments;
};

// Each is empty where the run does not say. A commit that the user tagged comes before readbench's own.
std::string host_name(const Run& run);
std::string commit_of(const Run& run);

// `path` is either file of a CSV pair, a Google Benchmark JSON file, one of tt-metal's goldens, or a folder,
// whose newest run is read.
Run read_run(const std::filesystem::path& path);

// The same for a file that has been read.
Run parse_run(const Input& input);

// A golden narrowed to the environment that is `wanted`, or else to the one that `other` was measured in,
// with a note of which. Two goldens with several environments stay whole, and so does any run that is no
// golden.
Run golden_for(Run golden, const Run& other, const std::string& wanted);

}  // namespace readbench
