#include "results/json_input.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace readbench {
namespace {

constexpr int deepest_json = 64;

// The position of the quote that closes the string at `at`, or the size of the text.
std::size_t end_of_string(std::string_view text, std::size_t at) {
  for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

void quote_non_number(std::string& text, std::size_t at) {
  for (const std::string_view word : {"NaN", "Infinity", "nan", "inf"}) {
    if (text.compare(at, word.size(), word) != 0) continue;
    if (at > 0 && text[at - 1] == '-') text[at - 1] = ' ';
    text.replace(at, word.size(), word.size(), ' ');
    text.replace(at, 3, "\"?\"");
    return;
  }
}

}  // namespace

std::vector<std::size_t> prepare_json(const Input& input, std::size_t line, std::string& text) {
  std::vector<std::size_t> lines;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
      case '\n': ++line; break;
      case 'N':
      case 'n':
      case 'I':
      case 'i':
        quote_non_number(text, at);
        if (text[at] == '"') at += 2;
        break;
      case '"': at = end_of_string(text, at); break;
      case '/':
        if (text[at + 1] != '/') break;
        for (; at + 1 < text.size() && text[at + 1] != '\n' && text[at + 1] != '\r'; ++at) text[at] = ' ';
        text[at] = ' ';
        break;
      case '{':
        if (depth == 2) lines.push_back(line);
        [[fallthrough]];
      case '[':
        if (++depth > deepest_json) input.refuse(line, "the JSON is nested over the limit of 64 deep");
        break;
      case '}':
      case ']':
        if (--depth < 0) input.refuse(line, "the JSON closes a bracket that it never opened");
        break;
      default: break;
    }
  }
  if (depth > 0) {
    input.refuse(line, "the JSON is cut short",
                 {"check that the program which wrote it ran to its end; a spreadsheet also cuts cells at "
                  "32,767 characters"});
  }
  return lines;
}

const nlohmann::json& member(const nlohmann::json& object, const char* key) {
  static const nlohmann::json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

}  // namespace readbench
