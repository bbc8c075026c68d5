// JSON that other programs wrote.
#pragma once

#include <cstddef>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "results/input.hpp"

namespace readbench {

// Takes the objects of one list at the top level, each with its line, as they are read. They are left out of
// the tree, which takes ten times the room of its text.
struct JsonRows {
  std::string_view key;
  std::function<void(std::size_t line, const nlohmann::json& row)> take;
};

// `text` starts on `line` of `input`. It may hold comments, and the bare NaN and Infinity of Google Benchmark
// and Python, which become null. Refuses any other fault, and nesting over 64 deep.
nlohmann::json parse_json(const Input& input, std::size_t line, std::string_view text,
                          const JsonRows& rows = {});

// The value under `key`; null if there is none, or if `object` is no object.
const nlohmann::json& member(const nlohmann::json& object, const char* key);

// A string as it is, null as nothing, and any other value as JSON.
std::string as_text(const nlohmann::json& value);

}  // namespace readbench
