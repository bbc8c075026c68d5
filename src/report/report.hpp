// Runs as one HTML file that needs nothing else (docs/report.md).
#pragma once

#include <span>
#include <string>

#include "results/run_folders.hpp"

namespace readbench {

// Throws Unavailable in a build without Chart.js.
void require_report_page();

// `runs` go from old to new, whatever their dates: a gate may well measure the new build first. Throws as
// above.
std::string report_html(std::span<const Run> runs, std::span<const UnreadRun> unread);

}  // namespace readbench
