// A call site of a trace, as a workload for the questions.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include "advice/cause.hpp"
#include "scenario/scenario.hpp"

namespace readbench::inspect {

// Whether the file starts as a trace does: gzip, SQLite, JSON or an Nsight report. It may still be damaged.
// False for a pipe, whose bytes a look would use up.
bool is_trace(const std::filesystem::path& file);

// What a replay of the trace makes of a fix.
struct Forecast {
  double before_s = 0;
  double after_s = 0;
  bool of_step = false;  // a typical step's time; otherwise the whole trace's
};

struct TraceSite {
  std::string name;  // fit for a terminal
  Cause cause = Cause::none;
  Runtime backend = Runtime::cuda;  // what the trace ran on: cuda, hip or opencl
  std::string cut_short;            // why a recording lacks part of its run, as sentences; usually empty

  SourcedScenario sourced;    // its typical burst, on `soft`. What is assumed of the method is not listed.
  bool shows_dest = false;    // otherwise the method's is assumed
  bool shows_memory = false;  // likewise
  double burst_s = 0;         // that burst's transfer in the trace, without the wait for earlier work
  double link_s = 0;          // the least that its bytes take, at the rate that `inspect` assumes

  Forecast without_wait;
  std::function<Forecast(double speedup)>
      with_speedup;  // of such bursts' transfers, which the host still awaits
};

// `number` counts from 1, the costliest. Throws UsageError for a bad file, or a site that it lacks.
TraceSite read_trace_site(const std::filesystem::path& file, std::size_t number);

}  // namespace readbench::inspect
