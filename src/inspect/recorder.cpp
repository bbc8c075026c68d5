#include "inspect/recorder.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/scratch_folder.hpp"
#include "base/shell.hpp"
#include "inspect/layer_logs.hpp"
#include "inspect/trace_bytes.hpp"
#include "inspect/trace_reader.hpp"

namespace readbench::inspect {
namespace {

namespace fs = std::filesystem;

constexpr const char* build_the_layer = "install opencl-c-headers, and build readbench again";

void protect_files_of(const std::vector<std::string>& words) {
  const auto program = find_executable(words.front());
  if (!program) {
    throw UsageError("cannot start " + printable(words.front()) + ": there is no such executable",
                     {"check its path and permissions; one in this folder needs ./ in front"});
  }
  protect_input(*program);
  protect_input("/dev/stdin");
  for (const auto& word : words) {
    for (const auto& path : {word, word.substr(word.find('=') + 1)}) {
      if (std::error_code ignored; fs::is_regular_file(path, ignored)) protect_input(path);
    }
  }
}

// nsys keeps reports with the program's environment in TMPDIR for all to read, and prints its progress. So
// one shell gives it our private folder and a log, and another gives the program back its own TMPDIR and
// streams.
void put_under_nsys(Supervision& supervision, const fs::path& folder) {
  const char* const users_tmpdir = std::getenv("TMPDIR");
  const auto for_nsys = fmt::format(R"(exec "$@" 8>&1 9>&2 >{}/nsys.log 2>&1)", folder.native());
  const auto for_program = fmt::format(
      R"(export READBENCH_ID_FILE={0}/program; echo $$ >{0}/program; {1}; exec "$@" >&8 2>&9 8>&- 9>&-)",
      folder.native(), users_tmpdir != nullptr ? "TMPDIR=" + shell_quoted(users_tmpdir) : "unset TMPDIR");
  auto& process = supervision.process;
  process.words.insert(process.words.begin(),
                       {"/bin/sh", "-c", for_nsys, "sh", "nsys", "profile", "--trace=cuda,nvtx",
                        "--sample=none", "--cpuctxsw=none", "--cuda-graph-trace=node", "--export=sqlite",
                        "-o", folder / "nsys", "/bin/sh", "-c", for_program, "sh"});
  process.variables["TMPDIR"] = folder;
  process.own_group = true;
  supervision.program_id_file = folder / "program";
}

std::string last_line_of_nsys(const fs::path& folder) {
  const auto log = read_system_file(folder / "nsys.log").value_or("");
  return log.empty() ? "it printed nothing" : printable(log.substr(log.find_last_of("\r\n") + 1));
}

// Nsight's own files hold the program's environment, so only their events are kept.
void take_nsys_recording(const fs::path& folder, RecordedRun& run) {
  auto& opencl = run.timeline;
  if (!fs::exists(folder / "program")) {
    throw Failure(fmt::format("nsys did not start the program ({})", last_line_of_nsys(folder)),
                  {"--recorder opencl runs without it"});
  }
  Timeline cuda;
  try {
    cuda = read_trace(folder / "nsys.sqlite");
  } catch (const UsageError& error) {
    opencl.cut_short = fmt::format(
        "nsys left no usable database ({}), so no CUDA is recorded. --recorder opencl runs without it.",
        fs::exists(folder / "nsys.sqlite") ? error.what() : last_line_of_nsys(folder));
    return;
  }
  if (!cuda.used_a_device()) {
    run.advice.emplace_back("nsys saw no CUDA work");
  } else if (cuda.readbacks.size() < opencl.readbacks.size()) {
    opencl.notes.emplace_back("This is the program's OpenCL. For its CUDA, add --recorder nsys.");
  } else {
    if (opencl.used_a_device())
      cuda.notes.emplace_back("This is the program's CUDA. For its OpenCL, add --recorder opencl.");
    cuda.cut_short = std::move(opencl.cut_short);
    run.timeline = std::move(cuda);
  }
}

// Why the run is not whole, or nothing.
std::string unfinished_because(const std::string& program, const Ending& ending, bool still_logging) {
  const auto signal_name = [](int number) {
    return fmt::format("signal {} ({})", number, strsignal(number));
  };
  if (ending.interrupt != 0)
    return fmt::format("The recording was ended by {}.", signal_name(ending.interrupt));
  if (ending.signal != 0)
    return fmt::format("{} was ended by {}.", printable(program), signal_name(ending.signal));
  if (ending.code != 0) return fmt::format("{} exited with {}.", printable(program), ending.code);
  return still_logging ? "The recording ended while a process was still using OpenCL." : "";
}

void advise_on_nothing(Recorder recorder, bool with_layer, bool with_nsys, std::vector<std::string>& advice) {
  if (with_layer)
    advice.emplace_back(
        "no OpenCL command was seen; the program's loader must support layers, as ocl-icd 2.3 does");
  if (recorder == Recorder::automatic && !with_layer)
    advice.push_back(fmt::format("to record OpenCL, {}", build_the_layer));
  if (recorder == Recorder::automatic && !with_nsys)
    advice.emplace_back("to record CUDA, put nsys on the PATH");
  advice.emplace_back("or take a trace yourself, and give it to readbench inspect:");
  for (const auto& way : ways_to_trace()) {
    if (!way.starts_with("OpenCL")) advice.push_back(way);
  }
}

}  // namespace

RecordedRun record_program(const RecordingPlan& plan, const HeldSignals& signals) {
  protect_files_of(plan.words);
  const auto layer = plugin_folder() / "opencl_layer.so";
  const bool with_layer = plan.recorder != Recorder::nsys && fs::exists(layer);
  const bool with_nsys = plan.recorder != Recorder::opencl && find_executable("nsys");
  if (plan.recorder == Recorder::opencl && !with_layer)
    throw Unavailable("this build has no OpenCL recorder", {build_the_layer});
  if (plan.recorder == Recorder::nsys && !with_nsys)
    throw Unavailable("nsys is not on the PATH",
                      {"install Nsight Systems, which comes with the CUDA toolkit"});

  const ScratchFolder scratch;
  const auto& folder = scratch.path();
  Supervision supervision{.process = {.words = plan.words, .stdout_to_stderr = plan.stdout_to_stderr},
                          .still_recording = [&] { return is_still_logging(folder); },
                          .on_waiting = plan.on_waiting};
  if (with_layer) supervision.process.variables = prepare_layer_logs(folder, layer);
  if (with_nsys) put_under_nsys(supervision, folder);
  const auto ending = supervise(supervision, signals);
  const auto unfinished = unfinished_because(plan.words.front(), ending, is_still_logging(folder));

  RecordedRun run{.interrupt = ending.interrupt};
  if (with_layer) run.timeline = read_layer_logs(folder);
  if (with_nsys) take_nsys_recording(folder, run);
  auto& timeline = run.timeline;
  timeline.cut_short = trim(unfinished + " " + timeline.cut_short);
  if (!ending.left_running.empty())
    timeline.notes.push_back("These outlived the program, and what they do later is not recorded: " +
                             join(ending.left_running, ", ") + ".");
  if (!timeline.used_a_device()) advise_on_nothing(plan.recorder, with_layer, with_nsys, run.advice);
  return run;
}

}  // namespace readbench::inspect
