// What every main does: parse, run, and turn the outcome into an exit code.
#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace readbench {

// With `sole`, the program is that one command and takes no command's name.
int run_program(std::span<const Command> commands, int argc, char** argv, bool sole = false) noexcept;

// Inside a catch block: prints the error after `where`, and returns its exit code.
int report_current_error(const std::string& where = "");

}  // namespace readbench
