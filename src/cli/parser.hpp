// Turns a command line into a command and its Arguments.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace readbench {

struct Invocation {
  const Command* command = nullptr;  // null when the user asked for help or the version
  Arguments arguments;
  std::string text;  // what to print then
};

// The flags that every command takes.
const Flags& common_flags();

// Throws UsageError. With `sole`, the program is that one command and takes no command's name.
Invocation parse_command_line(std::span<const Command> commands, const std::vector<std::string>& words,
                              bool sole);

}  // namespace readbench
