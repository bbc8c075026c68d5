// Names from paths, traces and users' programs, made fit for a file that must be UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace readbench {

// Each byte that is not UTF-8 becomes the character of that number, so names that differed still do.
std::string valid_utf8(std::string_view bytes);

}  // namespace readbench
