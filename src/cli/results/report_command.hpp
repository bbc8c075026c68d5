// `readbench report`, and the parts of it that a question's --html needs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace readbench {

Command report_command();

// Call it before measuring. Throws UsageError if `file` cannot be written or is named like a result file, and
// Unavailable in a build without Chart.js.
void require_report(const std::filesystem::path& file);

// Each of `runs` is a RUN, from old to new. Prints nothing.
void write_report(const std::vector<std::string>& runs, const std::filesystem::path& file);

}  // namespace readbench
