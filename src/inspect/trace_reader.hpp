// Reads a trace of any format that we know. Each function throws UsageError with the cause and the way to a
// good file. Only events are read: a trace's metadata holds its author's environment.
#pragma once

#include <filesystem>
#include <string_view>

#include "inspect/timeline.hpp"

namespace readbench::inspect {

// PyTorch's JSON, our own recordings, or the SQLite of Nsight Systems or rocprofv3, plain or gzipped.
Timeline read_trace(const std::filesystem::path& file);
Timeline parse_trace(std::string_view bytes);

// Also refuses a trace that has no readback only because we could not see any.
Timeline read_understood_trace(const std::filesystem::path& file);

}  // namespace readbench::inspect
