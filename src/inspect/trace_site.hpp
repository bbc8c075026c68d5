// A call site of a trace, as a workload for the questions.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "advice/cause.hpp"
#include "scenario/scenario.hpp"

namespace readbench::programs {

// Whether the file starts as a trace does: gzip, SQLite, JSON or an Nsight report. It may still be damaged.
// False for a pipe, whose bytes a look would use up.
bool is_trace(const std::filesystem::path& file);

struct TraceSite {
  std::string name;  // fit for a terminal
  Cause cause = Cause::none;
  SourcedScenario sourced;               // its typical burst, on `soft`
  Runtime backend = Runtime::cuda;       // what the trace ran on: cuda, hip or opencl
  std::vector<std::string> flags;        // its typical burst, as words: "--shape", "64x256", ...
  std::vector<std::string> assumptions;  // what the trace did not say, as phrases to follow "Assumed:"
  std::string caveat;  // for `sync` and `none`, why a faster copy would give little back; else empty
};

// `number` counts from 1, the costliest. Throws UsageError for a bad file, or a site that it lacks.
TraceSite read_trace_site(const std::filesystem::path& file, std::size_t number);

}  // namespace readbench::programs
