// The writer of result files, for readbench.diagnose. It is built where the writer's libraries are found.
#include <cstddef>
#include <optional>
#include <span>

#include "base/cpuinfo.hpp"
#include "boundary.hpp"
#include "results/result_files.hpp"

namespace readbench::python {

struct OpenRun {
  explicit OpenRun(const char* folder) : files(folder, std::nullopt, info) {}

  RunInfo info{.start = timestamp_now()};
  ResultFiles files;
};

struct Row {
  const char* step;
  const char* measurement;
  double value;
};

READBENCH_EXPORT Status readbench_cpu_model() {
  return guarded([] { last_text = this_cpu().model; });
}

READBENCH_EXPORT Status readbench_open_run(const char* folder, OpenRun** run) {
  return guarded([&] { *run = new OpenRun(folder); });
}

READBENCH_EXPORT const char* readbench_run_path(const OpenRun* run) { return run->files.run_path().c_str(); }

READBENCH_EXPORT const char* readbench_measurement_path(const OpenRun* run) {
  return run->files.measurement_path().c_str();
}

READBENCH_EXPORT Status readbench_save_run(OpenRun* run, const char* config, const Row* rows,
                                           std::size_t count) {
  return guarded([&] {
    run->info.end = timestamp_now();
    run->info.config_params = config;
    for (const Row& row : std::span(rows, count)) {
      StepRows step{.step = row.step, .start = run->info.start, .end = run->info.end};
      step.add(row.measurement, row.value);
      run->files.add(step);
    }
    run->files.save(run->info);
  });
}

READBENCH_EXPORT void readbench_close_run(OpenRun* run) { delete run; }

}  // namespace readbench::python
