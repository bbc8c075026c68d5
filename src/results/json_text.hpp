// The JSON that we write. It is ASCII, and a byte that is not UTF-8, as a tag or a path may hold, becomes
// U+FFFD.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace readbench {

using Json = nlohmann::ordered_json;

// Null for an empty text, or for a number that is absent.
Json or_null(std::string_view text);
Json or_null(std::optional<double> value);

// On one line, with no line break at its end.
std::string json_line(const Json& value);

// A whole file's text, indented.
std::string json_document(const Json& value);

}  // namespace readbench
