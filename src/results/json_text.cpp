#include "results/json_text.hpp"

#include <nlohmann/json.hpp>

namespace readbench {
namespace {

std::string indented_json(const Json& value, int indent) {
  return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace

Json or_null(std::string_view text) { return text.empty() ? nullptr : Json(text); }

Json or_null(std::optional<double> value) { return value ? Json(*value) : nullptr; }

std::string json_line(const Json& value) { return indented_json(value, -1); }

std::string json_document(const Json& value) { return indented_json(value, 2) + "\n"; }

}  // namespace readbench
