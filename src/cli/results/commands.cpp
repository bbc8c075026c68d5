#include "cli/results/commands.hpp"

namespace readbench {

std::vector<Command> result_commands() { return {}; }

}  // namespace readbench
