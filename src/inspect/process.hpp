// Runs the user's program as if we were not there: with our streams, our process group and its signals.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace readbench::programs {

struct Ending {
  int code = 0;
  int signal = 0;      // that ended it
  bool asked = false;  // whether that signal came to us as well

  [[nodiscard]] bool failed() const { return code != 0 || signal != 0; }
};

// The executable that a shell would take `name` for.
std::optional<std::filesystem::path> find_executable(const std::string& name);

// `variables` replace those of our environment. Throws UsageError if the program cannot start.
Ending run_to_its_end(std::vector<std::string> words, const std::map<std::string, std::string>& variables);

}  // namespace readbench::programs
