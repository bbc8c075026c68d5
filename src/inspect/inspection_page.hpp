// An inspection as one HTML page, which has no script and loads nothing.
#pragma once

#include <string>
#include <string_view>

#include "inspect/inspection.hpp"

namespace readbench::programs {

std::string inspection_page(const Timeline& timeline, const Inspection& inspection, std::string_view trace);

}  // namespace readbench::programs
