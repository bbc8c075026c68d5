// Why a call site's readbacks cost time.
#pragma once

#include "base/text.hpp"

namespace readbench::programs {

enum class Cause { sync, commands, destination, link, none };
inline constexpr Names<Cause, 5> cause_names{"cause", {"sync", "commands", "destination", "link", "none"}};

}  // namespace readbench::programs
