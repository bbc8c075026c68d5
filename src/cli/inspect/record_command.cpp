#include <cstdio>
#include <filesystem>
#include <optional>

#include "base/document.hpp"
#include "base/interrupt.hpp"
#include "cli/inspect/commands.hpp"
#include "cli/inspect/inspection_output.hpp"
#include "cli/output.hpp"
#include "inspect/inspection_data.hpp"
#include "inspect/recorder.hpp"
#include "inspect/recording_file.hpp"

namespace readbench {
namespace {

void require_whole(const inspect::RecordedRun& run, std::vector<std::string> hints) {
  if (run.interrupt != 0) throw Interrupted(run.interrupt);
  if (!run.timeline.cut_short.empty())
    throw Failure("the trace is not whole. " + run.timeline.cut_short, std::move(hints));
}

Exit report_nothing_recorded(const inspect::RecordedRun& run, const inspect::RecordingFile& file,
                             const InspectionOutput& output) {
  for (const auto& note : run.timeline.notes) log_warning(note);
  if (run.timeline.cut_short.empty())
    log_warning("nothing was recorded, so no trace was saved\n  " + join(run.advice, "\n  "));
  if (const auto aside = file.set_older_aside())
    log_warning("this run has no trace, so the older one was renamed to " + printable(aside->string()));
  if (output.form() == AnswerForm::json)
    print_result(inspect::inspection_json(inspect::inspection_of(run.timeline), "record", ""));
  require_whole(run, {"nothing was recorded until then, so no trace was saved"});
  if (output.has_files()) throw Unavailable("without a recording there is nothing for --out or --html");
  return Exit::done;
}

Exit run_record(const Arguments& arguments) {
  if (arguments.program.empty())
    throw UsageError("no program was given",
                     {"put it after two dashes: readbench record -- ./program ARGUMENTS..."});
  const auto recorder = arguments.get(
      "--recorder", [](const std::string& text) { return inspect::recorder_names.parse(text); });
  const inspect::HeldSignals signals;
  const auto named = arguments.text("--output");
  const inspect::RecordingFile file(named);
  InspectionOutput output("record", arguments, file.likely_path());

  const auto run = inspect::record_program(
      {.words = arguments.program,
       .recorder = recorder.value_or(inspect::Recorder::automatic),
       .stdout_to_stderr = output.form() != AnswerForm::text,
       .on_waiting =
           [](const std::string& names) { log_note("waiting for what the program left running: " + names); }},
      signals);
  if (!run.timeline.used_a_device()) return report_nothing_recorded(run, file, output);

  const auto saved = file.save(run.timeline);
  const std::string trace = saved.path;
  if (saved.too_large)
    log_warning(
        "the trace is over the 2 GiB that inspect reads; to ask about it later, record a shorter run");
  if (named && trace != *named)
    log_warning("another process wrote " + printable(*named) + " meanwhile, so this trace is in " +
                printable(trace));
  log_note("saved " + printable(trace));
  output.set_trace(trace);
  const auto inspection = inspect::inspection_of(run.timeline);
  if (run.timeline.cut_short.empty()) output.save(run.timeline, inspection);
  // Stdout is the program's, unless a form for it was asked for.
  if (output.form() != AnswerForm::text) {
    print_result(output.answer(inspection));
  } else if (!arguments.has("--quiet")) {
    std::fputs(("\n" + output.answer(inspection)).c_str(), stderr);
  }
  require_whole(
      run, {"what was recorded until then is in " + printable(trace) + ", which readbench inspect reads"});
  return Exit::done;
}

}  // namespace

Command record_command() {
  const Flags own{
      {"-o,--output", "FILE", "The trace to write; by default readbench-trace.json, or the next free name"},
      {"--recorder", "NAME", "By default our OpenCL layer, and nsys as well if it is on the PATH",
       inspect::recorder_names.all()}};
  return {.name = "record",
          .summary = "Runs an OpenCL or CUDA program, saves its trace and inspects it.",
          .flags = joined({own, inspection_flags()}),
          .run = run_record,
          .takes_program = true};
}

}  // namespace readbench
