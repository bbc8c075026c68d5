// JSON text on its way into the parser.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "results/input.hpp"

namespace readbench {

// Makes `text`, which starts on `line` of `input`, fit for a strict parser without moving a byte: comments
// become blanks, and the bare NaN and Infinity of Google Benchmark and Python become strings. Refuses text
// that is cut short or nested over 64 deep. Returns the line of each object that lies two levels down.
std::vector<std::size_t> prepare_json(const Input& input, std::size_t line, std::string& text);

// The value under `key`; null if there is none, or if `object` is no object.
const nlohmann::json& member(const nlohmann::json& object, const char* key);

}  // namespace readbench
