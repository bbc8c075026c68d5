// What surrounds every command that measures: ranks, signals, the Lab, the result files and the trace.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/command.hpp"
#include "harness/run_log.hpp"
#include "harness/trace_pass.hpp"
#include "tensor/presets.hpp"

namespace readbench {

class Session {
 public:
  Session(const Arguments& arguments, std::string command, const Preset* preset, Ranks& ranks);

  [[nodiscard]] Lab& lab() { return lab_; }

  // Claims the result files and the trace's, on first use. Call it before measuring.
  RunLog& log();

  // Saves the results as complete, calls `show`, and then saves the trace. An error in those two spoils no
  // result.
  void finish(const std::function<void()>& show);

  // After an error: keeps whatever rows there are, and says where.
  void salvage(const std::string& reason);

 private:
  const Arguments& arguments_;
  std::string command_;
  std::string model_;
  std::map<std::string, std::string> tags_;
  Lab lab_;
  std::optional<TracePass> trace_;
  std::optional<RunLog> log_;
  bool finished_ = false;
};

// Runs `body` in a session. An error on one rank ends them all, with its reason.
Exit in_session(const Arguments& arguments, const std::string& command, const Preset* preset,
                const std::function<Exit(Session&)>& body);

}  // namespace readbench
