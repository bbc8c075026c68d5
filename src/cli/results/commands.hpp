// The commands that read results and measure nothing.
#pragma once

#include <vector>

#include "cli/command.hpp"

namespace readbench {

std::vector<Command> result_commands();

}  // namespace readbench
