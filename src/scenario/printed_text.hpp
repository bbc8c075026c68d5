// Finding values in text that a program printed and a person pasted. What surrounds a value is never parsed,
// so a log's other words do no harm. All but plain_text take text that it has made.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace readbench {

// In lower case, without colour codes, quotes or backslashes, and with commas for the semicolons that an ops
// profile puts in their place.
std::string plain_text(std::string_view pasted);

// Where `word` next starts a word, or npos.
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0);

inline bool has_word(std::string_view text, std::string_view word) {
  return find_word(text, word) != std::string_view::npos;
}

// The text after each place where `word` starts a word.
std::vector<std::string_view> after_each(std::string_view text, std::string_view word);

// The letters, digits and underscores that `text` starts with.
std::string_view leading_word(std::string_view text);

// The value that `text` starts with: to where its first bracket closes, or else to a comma or a closing
// bracket. Only brackets of the first one's kind are counted, since ttnn leaves a brace open in each range of
// cores. Throws UsageError if it never closes.
std::string_view leading_value(std::string_view text);

// The value after the first "key=" or "key:". Empty if there is none, or a null.
std::optional<std::string_view> value_of(std::string_view text, std::string_view key);

// Each NAME in Scope::NAME, or if there are none, in Scope.NAME.
std::vector<std::string_view> members_of(std::string_view text, std::string_view scope);

}  // namespace readbench
