// A timeline in Chrome's JSON trace format, which Perfetto opens and read_trace reads back.
#pragma once

#include <string>

#include "inspect/timeline.hpp"

namespace readbench::inspect {

std::string chrome_trace_text(const Timeline& timeline);

}  // namespace readbench::inspect
