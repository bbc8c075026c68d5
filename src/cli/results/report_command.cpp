#include "cli/results/report_command.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "cli/results/commands.hpp"
#include "cli/results/listing.hpp"
#include "report/report.hpp"
#include "results/input.hpp"

namespace readbench {
namespace {

// Among all the runs under a folder, a file that is no run costs a warning, as it does in `trend`.
std::vector<Run> read_all_runs(const std::vector<std::string>& paths) {
  std::vector<Run> runs;
  std::vector<std::string> left_out;
  for (const auto& path : paths) {
    for (const auto& file : find_runs(path)) {
      try {
        runs.push_back(read_run(file));
      } catch (const UsageError& error) {
        if (file == path) throw;
        left_out.push_back(std::string("Left out ") + error.what());
      }
    }
  }
  if (runs.empty()) throw UsageError("no run could be read", {printable(left_out.front())});
  for (const auto& note : left_out) {
    log_warning(printable(note));
    runs.front().notes.push_back(note);
  }
  return runs;
}

void write_page(std::vector<Run> runs, const std::filesystem::path& file) {
  std::vector<Run> distinct;
  std::set<std::filesystem::path> seen;
  for (auto& run : runs) {
    std::error_code no_such_file;
    if (std::filesystem::equivalent(run.path, file, no_such_file)) {
      throw UsageError("the report would replace the run " + printable(file.string()), {"name it FILE.html"});
    }
    // results/*.csv names each run twice.
    const auto place = std::filesystem::canonical(run.path, no_such_file);
    if (seen.insert(no_such_file ? run.path : place).second) distinct.push_back(std::move(run));
  }
  replace_file(file, report_html(distinct));
}

Exit run_report(const Arguments& arguments) {
  const std::string file = *arguments.text("--output");
  require_report(file);
  const auto runs = arguments.all("RUN");
  if (arguments.has("--all")) {
    write_page(read_all_runs(runs), file);
    if (std::ranges::none_of(runs, [](const auto& given) { return std::filesystem::is_directory(given); }))
      log_warning(no_effect("--all", "folders"));
  } else {
    write_report(runs, file);
  }
  // After a page on stdout, its name would become part of it.
  if (!is_stream(file)) {
    print_written_file("report", file, arguments.has("--json"));
  } else if (arguments.has("--json")) {
    log_warning(no_effect("--json", "a page that goes to a file"));
  }
  return Exit::done;
}

}  // namespace

void require_report(const std::filesystem::path& file) {
  // `report -o results/*.csv` would otherwise replace the first run.
  const auto extension = lower(file.extension().string());
  if (extension == ".csv" || extension == ".json") {
    throw UsageError("a report is HTML, and " + printable(file.string()) + " is named like a result file",
                     {"name it FILE.html"});
  }
  require_writable(file);
  require_report_page();
}

void write_report(const std::vector<std::string>& runs, const std::filesystem::path& file) {
  std::vector<Run> read;
  read.reserve(runs.size());
  for (const auto& given : runs) read.push_back(read_run(given));
  write_page(std::move(read), file);
}

Command report_command() {
  Flag runs = run_positional("RUN");
  runs.help += "; the oldest first";
  runs.repeatable = true;
  return {"report",
          "Shows runs as charts, in one HTML file that works offline.",
          {runs,
           {.name = "-o,--output", .value = "FILE", .help = "The HTML file to write", .required = true},
           {"--all", "", "Take every run under a folder, and not only its newest"},
           {"--json", "", "Print the file's path in a JSON object"}},
          run_report};
}

}  // namespace readbench
