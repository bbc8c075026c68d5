// What surrounds every command that measures: ranks, signals, the RunContext, the result files and the trace.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "harness/kernel_guard.hpp"
#include "harness/run_log.hpp"
#include "harness/trace_pass.hpp"
#include "scenario/presets.hpp"

namespace readbench {

// What the workload brings to a run.
struct RunDefaults {
  const Preset* preset = nullptr;  // names the model
  DeviceShare share;
};

class MeasuringRun {
 public:
  MeasuringRun(const Arguments& arguments, std::string command, const RunDefaults& defaults, Ranks& ranks);

  [[nodiscard]] RunContext& context() { return context_; }

  // A file that the command will write, besides those of --trace and --html. Call it before log().
  void add_output(const std::string& flag, const std::filesystem::path& path);

  // Claims the result files and the trace's, on first use. Call it before measuring. Throws UsageError if two
  // outputs are one file.
  RunLog& log();

  // Saves the results as complete, calls `show`, and then saves the trace. An error in those two spoils no
  // result.
  void finish(const std::function<void()>& show);

  // After an error: keeps whatever rows there are, and says where.
  void salvage(const std::string& reason);

 private:
  struct Output {
    std::string origin;
    std::filesystem::path path;
  };

  void require_distinct_outputs() const;

  const Arguments& arguments_;
  std::string command_;
  std::string model_;
  std::map<std::string, std::string> tags_;
  RunContext context_;
  std::optional<TracePass> trace_;
  std::optional<RunLog> log_;
  std::vector<Output> outputs_;
  std::optional<KernelGuard> kernel_guard_;
  bool finished_ = false;
};

// Runs `body` in a MeasuringRun. An error on one rank ends them all, with its reason.
Exit with_measuring_run(const Arguments& arguments, const std::string& command, const RunDefaults& defaults,
                        const std::function<Exit(MeasuringRun&)>& body);

}  // namespace readbench
