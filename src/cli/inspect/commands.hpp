// The commands that look at the user's own program.
#pragma once

#include <vector>

#include "cli/command.hpp"

namespace readbench {

Command record_command();

// `inspect` and `record`.
std::vector<Command> program_commands();

}  // namespace readbench
