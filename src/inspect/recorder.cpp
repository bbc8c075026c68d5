#include "inspect/recorder.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/scratch_folder.hpp"
#include "inspect/layer/log_format.hpp"
#include "inspect/layer_logs.hpp"
#include "inspect/trace_bytes.hpp"
#include "inspect/trace_reader.hpp"

namespace readbench::programs {
namespace {

namespace fs = std::filesystem;

constexpr const char* build_the_layer = "install opencl-c-headers, and build readbench again";

// The last in the list is the nearest to the program, where the return address is the program's own.
std::map<std::string, std::string> layer_variables(const fs::path& layer, const fs::path& folder) {
  const char* others = std::getenv("OPENCL_LAYERS");
  const auto before = others != nullptr && *others != '\0' ? std::string(others) + ":" : "";
  return {{"OPENCL_LAYERS", before + layer.string()}, {log_folder_variable, folder.string()}};
}

// Nsight's own files hold the program's environment, so only their events are kept.
void take_nsys_recording(const fs::path& database, RecordedRun& run) {
  try {
    auto timeline = read_trace(database);
    if (!timeline.used_a_device()) {
      run.advice.emplace_back("nsys saw no CUDA work");
    } else if (timeline.readbacks.size() >= run.timeline.readbacks.size()) {
      if (run.timeline.used_a_device())
        timeline.notes.emplace_back("This is the program's CUDA. For its OpenCL, add --recorder opencl.");
      run.timeline = std::move(timeline);
    } else {
      run.timeline.notes.emplace_back("This is the program's OpenCL. For its CUDA, add --recorder nsys.");
    }
  } catch (const UsageError& error) {
    run.advice.push_back(std::string("nsys left no usable database (") + error.what() +
                         "); --recorder opencl runs without it");
  }
}

}  // namespace

RecordedRun record_program(const std::vector<std::string>& words, Recorder recorder) {
  if (!find_executable(words.front())) {
    throw UsageError("cannot start " + printable(words.front()) + ": there is no such executable",
                     {"check its path and permissions; one in this folder needs ./ in front"});
  }
  const auto layer = plugin_folder() / "opencl_layer.so";
  const bool with_layer = recorder != Recorder::nsys && fs::exists(layer);
  const bool with_nsys = recorder != Recorder::opencl && find_executable("nsys");
  if (recorder == Recorder::opencl && !with_layer)
    throw Unavailable("this build has no OpenCL recorder", {build_the_layer});
  if (recorder == Recorder::nsys && !with_nsys)
    throw Unavailable("nsys is not on the PATH",
                      {"install Nsight Systems, which comes with the CUDA toolkit"});

  const ScratchFolder folder;
  std::vector<std::string> command;
  if (with_nsys) {
    command = {"nsys",
               "profile",
               "--trace=cuda,nvtx",
               "--sample=none",
               "--cpuctxsw=none",
               "--export=sqlite",
               "-o",
               folder.path() / "nsys"};
  }
  command.insert(command.end(), words.begin(), words.end());
  RecordedRun run;
  run.ending = run_to_its_end(
      command, with_layer ? layer_variables(layer, folder.path()) : std::map<std::string, std::string>{});
  run.timeline = read_layer_logs(folder.path());
  if (with_nsys) take_nsys_recording(folder.path() / "nsys.sqlite", run);
  if (run.timeline.used_a_device()) {
    run.advice.clear();
    return run;
  }

  if (with_layer)
    run.advice.emplace_back(
        "no OpenCL command was seen; the program's loader must support layers, as ocl-icd 2.3 does");
  if (recorder == Recorder::automatic && !with_layer)
    run.advice.push_back(fmt::format("to record OpenCL, {}", build_the_layer));
  if (recorder == Recorder::automatic && !with_nsys)
    run.advice.emplace_back("to record CUDA, put nsys on the PATH");
  run.advice.emplace_back("or take a trace yourself, and give it to readbench inspect:");
  for (const auto& way : ways_to_trace()) {
    if (!way.starts_with("OpenCL")) run.advice.push_back(way);
  }
  return run;
}

}  // namespace readbench::programs
