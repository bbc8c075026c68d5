#include "cli/commands.hpp"

#include <algorithm>
#include <iterator>

#include "cli/inspect/commands.hpp"
#include "cli/results/commands.hpp"

namespace readbench {

const std::vector<Command>& all_commands() {
  static const auto commands = [] {
    auto all = question_commands();
    all.push_back(describe_command());
    std::ranges::move(program_commands(), std::back_inserter(all));
    all.push_back(run_command());
    std::ranges::move(result_commands(), std::back_inserter(all));
    all.push_back(doctor_command());
    all.push_back(completion_command());
    return all;
  }();
  return commands;
}

}  // namespace readbench
