// The command line of all the programs: pairs of --name VALUE.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>

class Options {
 public:
  // `defaults` names every option that the program has, and `fixes` what --fix may list.
  Options(int argc, char** argv, std::map<std::string, std::string> defaults,
          const std::set<std::string>& fixes)
      : values_(std::move(defaults)) {
    values_.insert({{"--fix", ""},
                    {"--dest", "vector"},
                    {"--weights", "25165824"},
                    {"--frames", "20"},
                    {"--milliseconds", "0"}});
    for (int i = 1; i < argc; i += 2) {
      if (!values_.contains(argv[i]) || i + 1 == argc) throw std::invalid_argument(usage(fixes));
      values_[argv[i]] = argv[i + 1];
    }
    std::istringstream list(values_["--fix"]);
    for (std::string fix; std::getline(list, fix, ',');) {
      if (!fixes.contains(fix)) throw std::invalid_argument("no fix is named " + fix + "; " + usage(fixes));
      fixes_.insert(fix);
    }
  }

  [[nodiscard]] bool applies(const std::string& fix) const { return fixes_.contains(fix); }

  [[nodiscard]] std::string choice(const std::string& name,
                                   std::initializer_list<std::string> choices) const {
    const std::string& value = values_.at(name);
    if (std::ranges::find(choices, value) != choices.end()) return value;
    std::string message = name + " takes one of:";
    for (const auto& known : choices) message += " " + known;
    throw std::invalid_argument(message);
  }

  [[nodiscard]] std::size_t number(const std::string& name, std::size_t least = 1) const {
    const std::string& text = values_.at(name);
    unsigned value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc{} && end == text.data() + text.size() && value >= least) return value;
    throw std::invalid_argument(name + " takes a whole number from " + std::to_string(least) + " up");
  }

 private:
  [[nodiscard]] std::string usage(const std::set<std::string>& fixes) const {
    std::string text = "the options are";
    for (const auto& [name, value] : values_) {
      if (name != "--fix") text += "\n  " + name + " " + value;
    }
    text += "\n  --fix, with one or more of these, joined by commas:";
    for (const auto& fix : fixes) text += "\n      " + fix;
    return text;
  }

  std::map<std::string, std::string> values_;
  std::set<std::string> fixes_;
};
