// Aligned columns of text for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace readbench {

using TableRow = std::vector<std::string>;

// `alignment` holds 'l' or 'r' for each column. Rows may be short. Each line is indented by two spaces.
std::string format_table(const std::vector<TableRow>& rows, std::string_view alignment);

// A bar that is `fraction` of `width` characters long, and visible whenever the fraction is above zero.
std::string format_bar(double fraction, std::size_t width);

}  // namespace readbench
