#include "harness/case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/units.hpp"

namespace readbench {
namespace {

std::vector<AxisValue> values_to_run(const AxisRange& axis, const AxisChoices& chosen) {
  const auto choice = chosen.find(axis.name);
  std::vector<AxisValue> values;
  std::set<std::string> seen;
  for (const auto& text : choice == chosen.end() ? axis.values : choice->second) {
    auto value = choice == chosen.end() ? axis.read(text) : axis.try_read(text);
    if (value && seen.insert(value->text).second) values.push_back(std::move(*value));
  }
  return values;
}

void require_takers(const std::vector<const Benchmark*>& benchmarks, const std::string& name,
                    const std::vector<std::string>& texts) {
  std::set<std::string> known;
  std::vector<const AxisRange*> ranges;
  for (const auto* benchmark : benchmarks) {
    for (const auto& axis : benchmark->axes) known.insert(axis.name);
    if (const AxisRange* range = benchmark->find_axis(name)) ranges.push_back(range);
  }
  if (ranges.empty()) {
    throw UsageError(fmt::format("there is no axis '{}'", name),
                     {fmt::format("choose from: {}", fmt::join(known, ", "))});
  }
  for (const auto& text : texts) {
    if (std::ranges::any_of(ranges,
                            [&](const AxisRange* range) { return range->try_read(text).has_value(); }))
      continue;
    try {
      ranges.front()->read(text);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("the axis {}: {}", name, error.what()), error.hints());
    }
  }
}

}  // namespace

std::optional<AxisValue> AxisRange::try_read(std::string_view text) const {
  try {
    return read(text);
  } catch (const UsageError&) {
    return {};
  }
}

const AxisRange* Benchmark::find_axis(std::string_view axis_name) const {
  const auto found = std::ranges::find(axes, axis_name, &AxisRange::name);
  return found == axes.end() ? nullptr : &*found;
}

bool any_has_axis(const std::vector<const Benchmark*>& benchmarks, std::string_view axis_name) {
  return std::ranges::any_of(
      benchmarks, [&](const Benchmark* benchmark) { return benchmark->find_axis(axis_name) != nullptr; });
}

const std::string& Case::text(const AxisRange& axis) const {
  const auto found = values.find(axis.name);
  return found == values.end() ? axis.standard : found->second.text;
}

std::string Case::name() const {
  const std::string ending = arm.empty() ? "" : "/arm:" + arm;
  if (!alias.empty()) return alias + ending;
  std::string whole = benchmark->name;
  for (const auto& axis : benchmark->axes) {
    if (axis.named_at_standard || text(axis) != axis.standard) whole += "/" + axis.name + ":" + text(axis);
  }
  return whole + ending;
}

std::vector<Case> expand_cases(const std::vector<const Benchmark*>& benchmarks, const AxisChoices& chosen) {
  for (const auto& [name, texts] : chosen) require_takers(benchmarks, name, texts);
  std::vector<std::vector<std::vector<AxisValue>>> ranges;
  double total = 0;
  for (const auto* benchmark : benchmarks) {
    auto& own = ranges.emplace_back();
    double count = 1;
    for (const auto& axis : benchmark->axes) {
      count *= static_cast<double>(own.emplace_back(values_to_run(axis, chosen)).size());
    }
    total += count;
  }
  if (total > max_cases) {
    throw UsageError(fmt::format("these axes span {} cases, and the limit is {}", format_figure(total),
                                 format_count(max_cases)),
                     {"give --set fewer values"});
  }

  std::vector<Case> cases;
  for (std::size_t b = 0; b < benchmarks.size(); ++b) {
    std::vector<Case> partial{{benchmarks[b]}};
    for (std::size_t a = 0; a < ranges[b].size(); ++a) {
      std::vector<Case> longer;
      for (const auto& start : partial) {
        for (const auto& value : ranges[b][a])
          longer.emplace_back(start).values[benchmarks[b]->axes[a].name] = value;
      }
      partial = std::move(longer);
    }
    std::ranges::move(partial, std::back_inserter(cases));
  }
  return cases;
}

}  // namespace readbench
