#include "cli/results/figure_flags.hpp"

#include <fmt/format.h>

#include "base/name_pattern.hpp"
#include "base/text.hpp"
#include "results/input.hpp"
#include "results/spelling.hpp"

namespace readbench {
namespace {

ChosenMeasurement parse_measurement(const std::string& text) {
  for (const auto& [suffix, better] :
       {std::pair<std::string_view, Better>{":lower", Better::lower}, {":higher", Better::higher}}) {
    if (text.ends_with(suffix)) return {text.substr(0, text.size() - suffix.size()), better};
  }
  if (const auto better = better_direction(text)) return {text, *better};
  throw UsageError("--measurement: the name " + excerpt(text) + " does not say which way is better",
                   {fmt::format("write '{0}:lower' or '{0}:higher'", text)});
}

}  // namespace

Flags figure_flags() {
  return {{"--threshold", "PERCENT", "The least change that counts (default 5%)"},
          {"--filter", "REGEX", "Judge only the cases whose names match"},
          {.name = "--measurement",
           .value = "NAME[:lower|:higher]",
           .help = "Judge this figure; repeatable",
           .repeatable = true}};
}

Flag environment_flag() {
  return {"--environment", "NAME",
          "Which environment of a tt-metal golden (default: the one that the run shows)"};
}

FigureChoice figure_choice(const Arguments& arguments) {
  const auto parse_filter = [](const std::string& pattern) { return name_pattern(pattern); };
  FigureChoice choice{.filter = arguments.get("--filter", parse_filter).value_or(nullptr)};
  for (const auto& text : arguments.all("--measurement"))
    choice.measurements.push_back(parse_measurement(text));
  return choice;
}

double parse_percent(std::string_view text) {
  const bool marked = text.ends_with('%');
  const auto number = trim(text.substr(0, text.size() - (marked ? 1 : 0)));
  const auto value = number.find(',') == std::string_view::npos ? read_number(number, '.') : std::nullopt;
  if (!value || *value < 0 || *value > 10000)
    throw UsageError(excerpt(text) + " is not a percentage from 0 to 10000", {"for example: 5%"});
  if (!marked && *value > 0 && *value < 1) {
    throw UsageError(excerpt(text) + " could be a fraction or a percentage",
                     {fmt::format("write {:g}% or {:g}%", 100 * *value, *value)});
  }
  return *value / 100;
}

}  // namespace readbench
