#include "scenario/printed_text.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/input.hpp"

namespace readbench {
namespace {

constexpr auto nowhere = std::string_view::npos;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// The length of the colour code that `text` starts with, or 0. Its escape character may be spelled out, as in
// JSON or Python's repr, or lost in a paste.
std::size_t colour_code_length(std::string_view text) {
  std::size_t bracket = 0;
  for (const std::string_view escape : {"\x1b", "\\u001b", "\\x1b"}) {
    if (text.starts_with(escape)) bracket = escape.size();
  }
  if (!text.substr(bracket).starts_with('[')) return 0;
  const std::size_t last = text.find_first_not_of("0123456789;", bracket + 1);
  if (last == nowhere) return 0;
  return bracket != 0 || (text[last] == 'm' && last > 1) ? last + 1 : 0;
}

}  // namespace

std::string plain_text(std::string_view pasted) {
  std::string plain;
  plain.reserve(pasted.size());
  while (!pasted.empty()) {
    const char c = pasted.front();
    std::size_t taken = 1;
    if (const std::size_t code = c == '[' || c == '\x1b' || c == '\\' ? colour_code_length(pasted) : 0) {
      taken = code;
    } else if (c == '\\' && pasted.starts_with("\\n")) {
      plain += '\n';
      taken = 2;
    } else if (c != '"' && c != '\'' && c != '\\') {
      plain += c == ';' ? ',' : c;
    }
    pasted.remove_prefix(taken);
  }
  replace_all(plain, "\u00A0", " ");  // as a browser or a chat copies a space
  return lower(plain);
}

std::size_t find_word(std::string_view text, std::string_view word, std::size_t from) {
  auto at = text.find(word, from);
  while (at != nowhere && at > 0 && is_word_character(text[at - 1])) at = text.find(word, at + 1);
  return at;
}

std::vector<std::string_view> after_each(std::string_view text, std::string_view word) {
  std::vector<std::string_view> rests;
  for (auto at = find_word(text, word); at != nowhere; at = find_word(text, word, at + word.size()))
    rests.push_back(text.substr(at + word.size()));
  return rests;
}

std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_character)};
}

std::string_view leading_value(std::string_view text) {
  constexpr std::string_view openers = "([{";
  constexpr std::string_view closers = ")]}";
  const auto first = text.find_first_of("([{,)]}");
  if (first == nowhere || openers.find(text[first]) == nowhere) return trim(text.substr(0, first));
  const char closer = closers[openers.find(text[first])];
  std::size_t depth = 0;
  for (std::size_t i = first; i < text.size(); ++i) {
    if (text[i] == text[first]) ++depth;
    if (text[i] == closer && --depth == 0) return trim(text.substr(0, i + 1));
  }
  throw UsageError("a bracket is never closed in " + excerpt(text),
                   {"the text may be cut short; give all of it"});
}

std::optional<std::string_view> value_of(std::string_view text, std::string_view key) {
  for (const auto rest : after_each(text, key)) {
    if (!rest.starts_with('=') && !rest.starts_with(':')) continue;
    const auto value = leading_value(rest.substr(1));
    if (value.ends_with("nullopt") || value == "none") return {};
    return value;
  }
  return {};
}

std::vector<std::string_view> members_of(std::string_view text, std::string_view scope) {
  std::vector<std::string_view> names;
  for (const char* mark : {"::", "."}) {
    for (const auto rest : after_each(text, std::string(scope) + mark)) {
      // A logger may name its source file, such as layout.py.
      const auto name = leading_word(rest);
      if (!name.empty() && name != "py" && name != "cpp" && name != "hpp") names.push_back(name);
    }
    if (!names.empty()) break;
  }
  return names;
}

}  // namespace readbench
