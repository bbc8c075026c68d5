// The flags that the gates share: which figures to judge, and the least change that counts.
#pragma once

#include <string_view>

#include "cli/command.hpp"
#include "gate/direction.hpp"

namespace readbench {

Flags figure_flags();
Flag environment_flag();
FigureChoice figure_choice(const Arguments& arguments);

// As a fraction. A bare 0.05 is refused: some tools would take it for 5%, and others for a twentieth of one.
double parse_percent(std::string_view text);

}  // namespace readbench
