// Starts other programs.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace readbench {

struct ProcessPlan {
  std::vector<std::string> words;                // the first is looked for on the PATH
  std::map<std::string, std::string> variables;  // these replace those of our environment
  std::optional<std::filesystem::path> log;      // it then has no input, and both its outputs go there
  bool stdout_to_stderr = false;
  bool own_group = false;  // so that one signal reaches everything that it starts
};

// The process gets none of the signals that we block or ignore for our own ends. The caller must wait for it.
// Throws UsageError if it cannot start.
pid_t start_process(ProcessPlan plan);

// The executable that a shell would take `name` for.
std::optional<std::filesystem::path> find_executable(const std::string& name);

}  // namespace readbench
