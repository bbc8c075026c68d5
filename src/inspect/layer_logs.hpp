// Reads what the OpenCL layer logged.
#pragma once

#include <filesystem>

#include "inspect/timeline.hpp"

namespace readbench::programs {

// All the processes that left a log in `folder`. Its notes say what is missing.
Timeline read_layer_logs(const std::filesystem::path& folder);

}  // namespace readbench::programs
