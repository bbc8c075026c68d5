// What every main does: parse, run, and turn the outcome into an exit code.
#pragma once

#include <span>

#include "cli/command.hpp"

namespace readbench {

// With `sole`, the program is that one command and takes no command's name.
int run_program(std::span<const Command> commands, int argc, char** argv, bool sole = false) noexcept;

}  // namespace readbench
