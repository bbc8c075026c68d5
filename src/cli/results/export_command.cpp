#include <unistd.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "cli/results/commands.hpp"
#include "cli/results/listing.hpp"
#include "gate/figures.hpp"
#include "results/input.hpp"
#include "results/upstream_export.hpp"

namespace readbench {
namespace {

enum class ExportFormat { complete, environment };
constexpr Names<ExportFormat, 2> export_format_names{"format", {"complete", "environment"}};

TextMap process_variables() {
  TextMap variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

void warn_of_gaps(const Run& run, const TextMap& variables, bool complete) {
  for (const auto& note : run.notes) log_warning(printable(note));
  if (complete) {
    for (const auto& line : describe_unusable(run)) log_warning("left out " + printable(line));
  }
  std::vector<std::string> unset;
  for (const auto* name : {"GITHUB_REPOSITORY", "GITHUB_SHA", "GITHUB_REF_NAME", "GITHUB_RUN_ID",
                           "GITHUB_TRIGGERING_ACTOR", "ARCH_NAME"}) {
    if (!variables.contains(name)) unset.emplace_back(name);
  }
  if (!unset.empty()) log_warning("some fields are empty; to fill them, set " + join(unset, ", "));
}

Exit run_export(const Arguments& arguments) {
  const auto format =
      arguments.get("--format", [](const std::string& text) { return export_format_names.parse(text); });
  const bool complete = format != ExportFormat::environment;
  const auto run = read_run(*arguments.text("RUN"));
  const auto variables = process_variables();
  const auto text = complete ? complete_run_json(run, variables) : environment_csv(run, variables);

  const std::filesystem::path folder = arguments.text("--out").value_or(run.path.parent_path());
  const auto path =
      folder / (complete ? "complete_run_" + run.name + ".json" : "environment_" + run.name + ".csv");
  std::error_code reported_below;
  std::filesystem::create_directories(folder, reported_below);
  require_writable(path);
  replace_file(path, text);
  warn_of_gaps(run, variables, complete);
  print_written_file("export", path.native(), arguments.has("--json"));
  return Exit::done;
}

}  // namespace

Command export_command() {
  return {"export",
          "Writes the other files that tt-metal's dashboards take.",
          {run_positional("RUN"),
           {"--format", "FORMAT", "complete_run_<ts>.json, the default, or environment_<ts>.csv",
            export_format_names.all()},
           {"--out", "DIR", "The folder to write to (default: the run's)"},
           {"--json", "", "Print the file's path in a JSON object"}},
          run_export};
}

}  // namespace readbench
