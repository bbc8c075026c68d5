// Text between encodings, by iconv.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace readbench {

// Empty if `bytes` is not text in the encoding that iconv calls `from`.
std::optional<std::string> to_utf8(std::string_view bytes, const char* from);

// How many bytes come before the first that is not UTF-8.
std::size_t utf8_prefix(std::string_view bytes);

// Each byte that is not UTF-8 becomes the character of that number, so names that differed still do.
std::string valid_utf8(std::string_view bytes);

}  // namespace readbench
