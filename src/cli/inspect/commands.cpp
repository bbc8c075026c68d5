#include "cli/inspect/commands.hpp"

#include "cli/inspect/inspection_output.hpp"
#include "cli/output.hpp"
#include "inspect/trace_reader.hpp"

namespace readbench {
namespace {

Exit run_inspect(const Arguments& arguments) {
  const auto trace = *arguments.text("TRACE");
  InspectionOutput output("inspect", arguments, trace);
  const auto timeline = inspect::read_understood_trace(trace);
  const auto inspection = inspect::inspection_of(timeline);
  output.save(timeline, inspection);
  print_result(output.answer(inspection));
  return Exit::done;
}

}  // namespace

std::vector<Command> program_commands() {
  const Flag trace{.name = "TRACE",
                   .value = "FILE",
                   .help = "PyTorch's JSON, Nsight Systems' SQLite or a recording; plain or gzipped",
                   .required = true};
  return {{.name = "inspect",
           .summary = "Finds the readbacks that cost time in a profiler's trace, and why.",
           .flags = joined({{trace}, inspection_flags()}),
           .run = run_inspect},
          record_command()};
}

}  // namespace readbench
