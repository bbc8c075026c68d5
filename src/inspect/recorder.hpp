// Runs an unchanged program and records its use of a device.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "inspect/supervisor.hpp"
#include "inspect/timeline.hpp"

namespace readbench::inspect {

// `automatic` takes both where both are there, since nothing tells beforehand what a program will load.
enum class Recorder { automatic, opencl, nsys };
inline constexpr Names<Recorder, 3> recorder_names{"recorder", {"auto", "opencl", "nsys"}};

struct RecordingPlan {
  std::vector<std::string> words;
  Recorder recorder = Recorder::automatic;
  bool stdout_to_stderr = false;
  std::function<void(const std::string&)> on_waiting;  // for these processes, which outlive the program
};

struct RecordedRun {
  Timeline
      timeline;  // `cut_short` also where the program failed, since half a run would pass for a faster one
  int interrupt = 0;                // a signal to us that ended the run
  std::vector<std::string> advice;  // where no use of a device was recorded: why not, and other ways
};

// The program and the files that its words name become inputs, which no output may replace. Throws UsageError
// for a program that cannot start, and Unavailable for a recorder that is named and absent.
RecordedRun record_program(const RecordingPlan& plan, const HeldSignals& signals);

}  // namespace readbench::inspect
