#include "harness/case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/units.hpp"

namespace readbench {
namespace {

std::vector<std::string> values_to_run(const AxisRange& axis, const AxisChoices& chosen) {
  const auto choice = chosen.find(axis.name);
  std::vector<std::string> values;
  std::set<std::string> seen;
  for (const auto& text : choice == chosen.end() ? axis.values : choice->second) {
    try {
      if (auto value = axis.canonical(text); seen.insert(value).second) values.push_back(std::move(value));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("the axis {}: {}", axis.name, error.what()), error.hints());
    }
  }
  return values;
}

}  // namespace

std::string Case::name() const {
  std::string text = benchmark->name;
  for (const auto& axis : benchmark->axes) {
    const auto found = values.find(axis.name);
    const auto& value = found == values.end() ? axis.standard : found->second;
    if (axis.named_at_standard || value != axis.standard) text += "/" + axis.name + ":" + value;
  }
  return arm.empty() ? text : text + "/arm:" + arm;
}

std::vector<Case> expand_cases(const std::vector<const Benchmark*>& benchmarks, const AxisChoices& chosen) {
  std::set<std::string> known;
  std::vector<std::vector<std::vector<std::string>>> ranges;
  double total = 0;
  for (const auto* benchmark : benchmarks) {
    auto& own = ranges.emplace_back();
    double count = 1;
    for (const auto& axis : benchmark->axes) {
      known.insert(axis.name);
      count *= static_cast<double>(own.emplace_back(values_to_run(axis, chosen)).size());
    }
    total += count;
  }
  for (const auto& [name, values] : chosen) {
    if (!known.contains(name)) {
      throw UsageError(fmt::format("there is no axis '{}'", name),
                       {fmt::format("choose from: {}", fmt::join(known, ", "))});
    }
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
