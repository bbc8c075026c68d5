// Runs as one HTML file that needs nothing else (docs/report.md).
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "results/run_folders.hpp"

namespace readbench {

// Throws Unavailable in a build without Chart.js.
void require_report_page();

// The page that draws `json`, which is a report's data or an inspection's. Throws as above.
std::string page_showing(std::string_view json);

// `runs` go from old to new, whatever their dates: a gate may well measure the new build first. Throws as
// above.
std::string report_html(std::span<const Run> runs, std::span<const UnreadRun> unread);

}  // namespace readbench
