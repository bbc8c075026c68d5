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

// Among all the runs under a folder, a file that is no run costs a warning.
void write_report_of_all(const std::vector<std::string>& paths, const std::filesystem::path& file) {
  std::vector<Run> runs;
  const auto unread = read_all_runs(paths, [&](Run run) { runs.push_back(std::move(run)); });
  for (const auto& run : unread) {
    log_warning("Left out " + run.cause);
    runs.front().notes.push_back("Left out " + run.cause);
  }
  replace_file(file, report_html(runs, unread));
}

Exit run_report(const Arguments& arguments) {
  const std::string file = *arguments.text("--output");
  require_report(file);
  const auto runs = arguments.all("RUN");
  if (arguments.has("--all")) {
    write_report_of_all(runs, file);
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
  std::set<std::filesystem::path> seen;
  for (const auto& given : runs) {
    auto run = read_run(given);
    // results/*.csv names each run twice.
    if (std::error_code ignored; seen.insert(std::filesystem::weakly_canonical(run.path, ignored)).second)
      read.push_back(std::move(run));
  }
  replace_file(file, report_html(read, {}));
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
