// The traced pass. It follows each measurement, so no reported figure comes from traced code.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "harness/operation.hpp"
#include "harness/trace_file.hpp"

namespace readbench {

class TracePass {
 public:
  // Throws UsageError if the file cannot be written.
  TracePass(std::filesystem::path file, std::function<bool(const std::string&)> wanted);

  // Runs the operation a few times with and without zones, and keeps the spans of one run. It passes over a
  // case that is not wanted or was traced before.
  void trace(const std::string& name, Operation& operation);

  // Writes the file, and returns a line on what it holds and what tracing cost. Throws Failure without spans.
  [[nodiscard]] std::string save() const;

 private:
  std::filesystem::path file_;
  std::function<bool(const std::string&)> wanted_;
  std::unique_ptr<zones::Sink> tracy_;
  std::vector<TracedCase> cases_;
  Nanoseconds spent_{};
};

// Only in a build with READBENCH_TRACY=ON.
std::unique_ptr<zones::Sink> make_tracy_sink();

}  // namespace readbench
