// The runs as the JSON that page/model.js unpacks. Nothing else reads it, so its form is no promise.
#pragma once

#include <span>
#include <string>

#include "results/run_folders.hpp"

namespace readbench {

// `runs` are oldest first.
std::string report_data(std::span<const Run> runs, std::span<const UnreadRun> unread);

}  // namespace readbench
