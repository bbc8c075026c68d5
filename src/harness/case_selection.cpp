#include "harness/case_selection.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "harness/name_filter.hpp"

namespace readbench {
namespace {

std::vector<Case> expand_on_devices(const std::vector<const Benchmark*>& benchmarks, AxisChoices choices) {
  const std::string axis_name(axis::device.name);
  const auto devices = choices.contains(axis_name) ? choices.at(axis_name) : std::vector<std::string>{};
  if (!any_has_axis(benchmarks, axis_name)) choices.erase(axis_name);
  auto cases = expand_cases(benchmarks, choices);
  // A benchmark without that axis is still placed beside the device.
  for (auto& measured : cases) {
    if (devices.size() == 1)
      measured.values.try_emplace(axis_name, AxisRange(axis::device).read(devices.front()));
  }
  return cases;
}

// The case whose whole name is `text`, if it is one.
std::vector<Case> case_named(const std::string& text, const std::vector<const Benchmark*>& benchmarks,
                             AxisChoices choices) {
  const auto parts = split(text, '/');
  const auto benchmark =
      std::ranges::find(benchmarks, parts.size() > 2 ? parts[0] + "/" + parts[1] : "", &Benchmark::name);
  if (benchmark == benchmarks.end()) return {};
  std::erase_if(choices,
                [&](const auto& choice) { return (*benchmark)->find_axis(choice.first) == nullptr; });
  for (auto part = parts.begin() + 2; part != parts.end(); ++part) {
    const auto halves = split(*part, ':');
    if (halves.size() != 2) return {};
    if (halves[0] != "arm") choices[halves[0]] = {halves[1]};
  }
  auto cases = expand_cases({*benchmark}, choices);
  std::erase_if(cases,
                [&](const Case& measured) { return measured.name() != text.substr(0, text.find("/arm:")); });
  return cases;
}

std::string spelled(const AxisChoices& choices) {
  std::vector<std::string> parts;
  for (const auto& [name, values] : choices) parts.push_back(name + "=" + join(values, ","));
  return parts.empty() ? "" : " with " + join(parts, " and ");
}

}  // namespace

Selection select_cases(const std::vector<const Benchmark*>& benchmarks, const AxisChoices& choices,
                       const std::string& filter, RunContext& context) {
  auto matches = name_filter(filter);
  Selection selection{expand_on_devices(benchmarks, choices)};
  if (std::ranges::none_of(selection.cases, matches, &Case::name)) {
    if (auto named = case_named(filter, benchmarks, choices); !named.empty()) {
      selection.cases = std::move(named);
      matches = name_filter("");
    }
  }
  if (!context.ranks().leads()) return selection;

  for (std::size_t index = 0; index < selection.cases.size(); ++index) {
    const auto name = selection.cases[index].name();
    if (!matches(name)) continue;
    if (const auto reason = context.why_not(selection.cases[index])) {
      selection.unsupported.emplace_back(name, *reason);
    } else {
      selection.chosen.push_back(index);
    }
  }
  if (!selection.chosen.empty()) return selection;
  if (selection.unsupported.empty()) {
    throw UsageError("no case matches '" + filter + "'" + spelled(choices),
                     {"list the cases with --list, and choose other values with --set AXIS=V1,V2"});
  }
  throw Unavailable("none of the matching cases can run: " + selection.unsupported.front().second,
                    {"`readbench doctor` lists what each device has"});
}

}  // namespace readbench
