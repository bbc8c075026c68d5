// A command as plain data. One file turns it into a parser, and another into shell completion.
#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.hpp"

namespace readbench {

enum class Exit { done = 0, regression = 1, usage = 2, failure = 3, unavailable = 4 };

struct Flag {
  std::string name;   // --long, "-o,--output", or a positional's NAME
  std::string value;  // what help calls its value; empty for a switch
  std::string help;
  std::vector<std::string> choices;  // for help and completion; the command still checks the value
  bool repeatable = false;
  bool required = false;
  std::string group;    // its heading in --help
  bool hidden = false;  // from --help
};

using Flags = std::vector<Flag>;

inline Flags joined(std::initializer_list<Flags> groups) {
  Flags all;
  for (const auto& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

inline Flags in_group(const std::string& heading, Flags flags) {
  for (auto& flag : flags) flag.group = heading;
  return flags;
}

// The flags, with those that most people need first and under a heading of their own.
inline Flags led_by(const std::vector<std::string>& names, Flags flags) {
  Flags leading;
  for (const auto& name : names) {
    const auto found = std::ranges::find(flags, name, &Flag::name);
    leading.push_back(*found);
    flags.erase(found);
  }
  return joined({in_group("Start with these", leading), flags});
}

// What the user typed. Flags go by their long name, and positionals by theirs.
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> values;
  std::vector<std::string> benchmark_flags;  // Google Benchmark's own
  std::vector<std::string> program;          // the words after --, untouched
  std::vector<std::string> command_line;

  [[nodiscard]] bool has(std::string_view flag) const { return values.contains(flag); }

  [[nodiscard]] std::vector<std::string> all(std::string_view flag) const {
    const auto found = values.find(flag);
    return found == values.end() ? std::vector<std::string>{} : found->second;
  }

  [[nodiscard]] std::optional<std::string> text(std::string_view flag) const {
    const auto given = all(flag);
    return given.empty() ? std::nullopt : std::optional(given.back());
  }

  // The flag's value through `parse`, whose UsageError gains the flag's name.
  template <class Parse>
  [[nodiscard]] auto get(std::string_view flag, Parse parse) const
      -> std::optional<std::decay_t<decltype(parse(std::string{}))>> {
    const auto given = text(flag);
    if (!given) return std::nullopt;
    try {
      return parse(*given);
    } catch (const UsageError& error) {
      throw UsageError(std::string(flag) + ": " + error.what(), error.hints());
    }
  }
};

// The warning for a flag that was given and changes nothing. `applies_to` says where it would.
inline std::string no_effect(std::string_view flag, std::string_view applies_to) {
  return std::string(flag).append(" has no effect here; it applies to ").append(applies_to);
}

enum class AnswerForm { text, markdown, json };

inline Flags answer_form_flags() {
  return {{"--json", "", "Print one JSON object"},
          {"--markdown", "", "Print Markdown, to paste into a pull request"}};
}

inline AnswerForm answer_form(const Arguments& arguments) {
  if (arguments.has("--json") && arguments.has("--markdown"))
    throw UsageError("--json cannot be combined with --markdown", {"leave one of them out"});
  if (arguments.has("--json")) return AnswerForm::json;
  return arguments.has("--markdown") ? AnswerForm::markdown : AnswerForm::text;
}

struct Command {
  std::string name;
  std::string summary;
  Flags flags;  // every command also takes --quiet and --log-level
  std::function<Exit(const Arguments&)> run;
  bool takes_benchmark_flags = false;
  bool takes_program = false;  // after --
};

}  // namespace readbench
