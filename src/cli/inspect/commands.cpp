#include "cli/inspect/commands.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstring>
#include <filesystem>

#include "base/document.hpp"
#include "base/files.hpp"
#include "base/interrupt.hpp"
#include "cli/inspect/inspection_output.hpp"
#include "cli/output.hpp"
#include "inspect/chrome_writer.hpp"
#include "inspect/inspection_data.hpp"
#include "inspect/recorder.hpp"
#include "inspect/trace_reader.hpp"

namespace readbench {
namespace {

Exit run_inspect(const Arguments& arguments) {
  const auto trace = *arguments.text("TRACE");
  InspectionOutput output("inspect", arguments, trace);
  const auto timeline = programs::read_understood_trace(trace);
  const auto inspection = programs::inspect(timeline);
  output.save(timeline, inspection);
  print_result(output.answer(inspection));
  return Exit::done;
}

std::string unused_trace_name() {
  std::string name = "readbench-trace.json";
  std::error_code ignored;
  for (int number = 2; std::filesystem::exists(name, ignored); ++number)
    name = fmt::format("readbench-trace-{}.json", number);
  return name;
}

void require_success(const std::string& program, const programs::Ending& ending,
                     std::vector<std::string> hints) {
  if (ending.asked) throw Interrupted(ending.signal);
  if (!ending.failed()) return;
  throw Failure(ending.signal == 0 ? fmt::format("{} exited with {}", printable(program), ending.code)
                                   : fmt::format("{} was ended by signal {} ({})", printable(program),
                                                 ending.signal, strsignal(ending.signal)),
                std::move(hints));
}

Exit run_record(const Arguments& arguments) {
  if (arguments.program.empty())
    throw UsageError("no program was given",
                     {"put it after two dashes: readbench record -- ./program ARGUMENTS..."});
  const auto recorder = arguments.get(
      "--recorder", [](const std::string& text) { return programs::recorder_names.parse(text); });
  const auto trace = arguments.text("--output").value_or(unused_trace_name());
  require_writable(trace);
  InspectionOutput output("record", arguments, trace);

  const auto run =
      programs::record_program(arguments.program, recorder.value_or(programs::Recorder::automatic));
  const auto& program = arguments.program.front();
  if (!run.timeline.used_a_device()) {
    for (const auto& note : run.timeline.notes) log_warning(note);
    log_warning("nothing was recorded, so no trace was saved\n  " + join(run.advice, "\n  "));
    if (output.form() == AnswerForm::json) print_result(programs::inspection_json({}, "record", ""));
    require_success(program, run.ending, {});
    if (output.has_files()) throw Unavailable("without a recording there is nothing for --out or --html");
    return Exit::done;
  }

  programs::write_trace(run.timeline, trace);
  log_note("saved " + printable(trace));
  const auto inspection = programs::inspect(run.timeline);
  // Half a run would pass a gate as a faster one.
  if (!run.ending.failed()) output.save(run.timeline, inspection);
  // Stdout is the program's, unless a form for it was asked for.
  if (output.form() != AnswerForm::text) {
    print_result(output.answer(inspection));
  } else if (!arguments.has("--quiet")) {
    std::fputs(("\n" + output.answer(inspection)).c_str(), stderr);
  }
  require_success(program, run.ending,
                  {"what it did until then is in " + printable(trace) + ", which readbench inspect reads"});
  return Exit::done;
}

}  // namespace

std::vector<Command> program_commands() {
  const Flag trace{.name = "TRACE",
                   .value = "FILE",
                   .help = "PyTorch's JSON, Nsight Systems' SQLite or a recording; plain or gzipped",
                   .required = true};
  const Flags recording{
      {"-o,--output", "FILE", "The trace to write; by default readbench-trace.json, or the next free name"},
      {"--recorder", "NAME", "By default our OpenCL layer, and nsys as well if it is on the PATH",
       programs::recorder_names.all()}};
  return {{.name = "inspect",
           .summary = "Finds the readbacks that cost time in a profiler's trace, and why.",
           .flags = joined({{trace}, inspection_flags()}),
           .run = run_inspect},
          {.name = "record",
           .summary = "Runs an OpenCL or CUDA program, saves its trace and inspects it.",
           .flags = joined({recording, inspection_flags()}),
           .run = run_record,
           .takes_program = true}};
}

}  // namespace readbench
