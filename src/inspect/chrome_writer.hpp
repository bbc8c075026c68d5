// Saves a timeline in Chrome's JSON trace format, which Perfetto opens and read_trace reads back.
#pragma once

#include <filesystem>
#include <string>

#include "inspect/timeline.hpp"

namespace readbench::programs {

std::string chrome_trace_text(const Timeline& timeline);

// With gzip where the name ends in .gz. Throws Failure, and leaves any old file.
void write_trace(const Timeline& timeline, const std::filesystem::path& file);

}  // namespace readbench::programs
