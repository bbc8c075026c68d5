// The folder in which the OpenCL layer logs, and what it holds afterwards.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "inspect/timeline.hpp"

namespace readbench::inspect {

// Returns the variables that make a program log there through `layer`. Throws Failure.
std::map<std::string, std::string> prepare_layer_logs(const std::filesystem::path& folder,
                                                      const std::filesystem::path& layer);

// Whether a process that has used OpenCL is still running.
bool is_still_logging(const std::filesystem::path& folder);

// All the processes that left a log. Its `cut_short` and its notes say what is missing.
Timeline read_layer_logs(const std::filesystem::path& folder);

}  // namespace readbench::inspect
