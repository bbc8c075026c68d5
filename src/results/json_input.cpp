#include "results/json_input.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <vector>

#include "results/encoding.hpp"

namespace readbench {
namespace {

constexpr std::size_t deepest_json = 64;

// RapidJSON's parser takes what nlohmann-json's does not, and this builds the latter's tree from its events.
class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
 public:
  TreeBuilder(std::string_view text, std::size_t line, const JsonRows& rows)
      : stream(text.data(), text.size()), text_(text), line_(line), rows_(rows) {}

  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  bool String(const char* text, std::size_t size, bool /*copy*/) { return add(valid_utf8({text, size})); }
  bool RawNumber(const char* text, std::size_t size, bool /*copy*/) {
    std::int64_t whole = 0;
    const auto [end, error] = std::from_chars(text, text + size, whole);
    if (error == std::errc{} && end == text + size) return add(whole);
    double number = NAN;
    std::from_chars(text, text + size, number);
    return std::isfinite(number) ? add(number) : add(nullptr);
  }
  bool Key(const char* text, std::size_t size, bool /*copy*/) {
    open_.back().key = valid_utf8({text, size});
    return true;
  }
  bool StartObject() { return open(nlohmann::json::object()); }
  bool StartArray() { return open(nlohmann::json::array()); }
  bool EndObject(std::size_t /*count*/) { return close(); }
  bool EndArray(std::size_t /*count*/) { return close(); }

  // Positions must not go back.
  std::size_t line_at(std::size_t position) {
    if (position > counted_) line_ += std::ranges::count(text_.substr(counted_, position - counted_), '\n');
    counted_ = std::max(counted_, position);
    return line_;
  }

  rapidjson::MemoryStream stream;
  nlohmann::json tree;

 private:
  struct Open {
    nlohmann::json value;
    std::size_t line = 0;
    std::string key;  // of the member that is being read
  };

  bool open(nlohmann::json value) {
    open_.push_back({std::move(value), line_at(stream.Tell())});
    return open_.size() <= deepest_json;
  }

  bool close() {
    auto done = std::move(open_.back());
    open_.pop_back();
    const bool is_row =
        rows_.take && open_.size() == 2 && open_[0].key == rows_.key && open_[1].value.is_array();
    if (!is_row || !done.value.is_object()) return add(std::move(done.value));
    rows_.take(done.line, done.value);
    return true;
  }

  bool add(nlohmann::json value) {
    if (open_.empty()) {
      tree = std::move(value);
    } else if (auto& parent = open_.back(); parent.value.is_array()) {
      parent.value.push_back(std::move(value));
    } else {
      parent.value[parent.key] = std::move(value);
    }
    return true;
  }

  std::string_view text_;
  std::size_t line_;
  std::size_t counted_ = 0;
  const JsonRows& rows_;
  std::vector<Open> open_;
};

}  // namespace

nlohmann::json parse_json(const Input& input, std::size_t line, std::string_view text, const JsonRows& rows) {
  // RapidJSON's own conversion of numbers is inexact.
  constexpr unsigned flags =
      rapidjson::kParseNanAndInfFlag | rapidjson::kParseCommentsFlag | rapidjson::kParseNumbersAsStringsFlag;
  TreeBuilder builder(text, line, rows);
  const auto result = rapidjson::Reader().Parse<flags>(builder.stream, builder);
  if (!result.IsError()) return std::move(builder.tree);
  const auto at = std::min(result.Offset(), text.size());
  if (result.Code() == rapidjson::kParseErrorTermination)
    input.refuse(builder.line_at(at), "the JSON is nested over the limit of 64 deep");
  if (builder.stream.Tell() < text.size()) {
    input.refuse(builder.line_at(at), "the JSON is not valid at " + excerpt(text.substr(at)),
                 {"mend it there, or give the file as its program wrote it"});
  }
  input.refuse(
      builder.line_at(text.size()), "the JSON is cut short",
      {"check that the program which wrote it ran to its end; a spreadsheet also cuts cells at 32,767 "
       "characters"});
}

const nlohmann::json& member(const nlohmann::json& object, const char* key) {
  static const nlohmann::json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

std::string as_text(const nlohmann::json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

}  // namespace readbench
