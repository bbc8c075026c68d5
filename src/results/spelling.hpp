// Numbers and dates as spreadsheets and people write them.
#pragma once

#include <optional>
#include <string_view>

#include "results/step_rows.hpp"

namespace readbench {

// A finite number whose decimal mark is `mark`, a point or a comma. The other mark, a space or an apostrophe
// may separate thousands.
std::optional<double> read_number(std::string_view text, char mark);

// Whether `text` is like 1.234 or 1,234: a number under either mark, and not the same one.
bool is_ambiguous_number(std::string_view text);

// 2024-07-12T05:01:45+0000, 2024/07/12 05:01, 12.07.2024, 7/31/2024 5:01 PM or 12 Jul 2024; UTC unless it
// says otherwise. Empty for anything else, and for a date such as 01/02/2024, whose month could be either
// number.
std::optional<Timestamp> read_timestamp(std::string_view text);

}  // namespace readbench
