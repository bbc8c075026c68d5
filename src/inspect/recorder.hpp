// Runs an unchanged program and records its use of a device.
#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"
#include "inspect/process.hpp"
#include "inspect/timeline.hpp"

namespace readbench::programs {

// `automatic` takes both where both are there, since nothing tells beforehand what a program will load.
enum class Recorder { automatic, opencl, nsys };
inline constexpr Names<Recorder, 3> recorder_names{"recorder", {"auto", "opencl", "nsys"}};

struct RecordedRun {
  Timeline timeline;
  Ending ending;
  std::vector<std::string> advice;  // where no use of a device was recorded: why not, and other ways
};

// Throws UsageError for a program that cannot start, and Unavailable for a recorder that is named and absent.
RecordedRun record_program(const std::vector<std::string>& words, Recorder recorder);

}  // namespace readbench::programs
