// Benchmarks as plain data, and the cases that their axes span.
#pragma once

#include <any>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/operation.hpp"

namespace readbench {

struct Case;
struct DeviceInfo;
class CaseSetup;

struct AxisValue {
  std::string text;  // as names spell it
  std::any value;
};

// Where an axis changes what is measured, among the cases of a benchmark that has it.
struct AxisReach {
  std::string_view phrase;                                  // completes "it applies to"
  bool (*holds)(const Case&, const DeviceInfo&) = nullptr;  // null for every case
};

// An axis as a benchmark lists it.
struct AxisRange {
  std::string name;
  std::vector<std::string> values;  // what `run` takes unless told otherwise
  std::string standard;
  bool named_at_standard = true;
  std::function<AxisValue(std::string_view)> read;  // throws UsageError for a value that it cannot take
  AxisReach reach;

  [[nodiscard]] std::optional<AxisValue> try_read(std::string_view text) const;
};

template <class Value>
struct Axis {
  std::string_view name;
  std::string_view standard;
  Value (*parse)(std::string_view);
  std::string (*format)(const Value&);
  AxisReach reach{};

  [[nodiscard]] AxisValue hold(const Value& value) const { return {format(value), value}; }

  // The axis with other values than just its standard one.
  [[nodiscard]] AxisRange over(std::initializer_list<std::string> values) const {
    return {std::string(name),
            values,
            std::string(standard),
            true,
            [*this](std::string_view text) { return hold(parse(text)); },
            reach};
  }

  // The axis shows in a case's name only when it is off its standard value.
  [[nodiscard]] AxisRange optional() const {
    AxisRange range = *this;
    range.named_at_standard = false;
    return range;
  }

  operator AxisRange() const { return over({std::string(standard)}); }
};

struct Benchmark {
  std::string name;
  std::vector<AxisRange> axes;
  std::function<Operation(CaseSetup&)> build;

  // Why a device has no such case, if so.
  std::function<std::optional<std::string>(const Case&, const DeviceInfo&)> why_not =
      [](const Case&, const DeviceInfo&) { return std::nullopt; };

  // Null if it has no such axis.
  [[nodiscard]] const AxisRange* find_axis(std::string_view axis_name) const;
};

bool any_has_axis(const std::vector<const Benchmark*>& benchmarks, std::string_view axis_name);

struct Case {
  const Benchmark* benchmark = nullptr;
  std::map<std::string, AxisValue, std::less<>> values;  // an absent axis has its standard value
  std::string arm;

  // Stands for its own values in its name, where those were chosen by measuring. Then the same command
  // always gives the same names.
  std::string alias;

  // family/benchmark/axis:value/..., and /arm:NAME for a question's.
  [[nodiscard]] std::string name() const;

  template <class Value>
  [[nodiscard]] Value operator[](const Axis<Value>& axis) const {
    const auto found = values.find(axis.name);
    if (found == values.end()) return axis.parse(axis.standard);
    // Two benchmarks may give one name to axes of different types.
    const auto* const value = std::any_cast<Value>(&found->second.value);
    return value != nullptr ? *value : axis.parse(found->second.text);
  }

  template <class Value>
  [[nodiscard]] Case with(const Axis<Value>& axis, const std::type_identity_t<Value>& value) const {
    Case changed = *this;
    changed.values[std::string(axis.name)] = axis.hold(value);
    return changed;
  }

  [[nodiscard]] Case as(std::string name) const { return {benchmark, values, std::move(name), alias}; }
  [[nodiscard]] Case named_like(const Case& other) const {
    return {benchmark, values, arm, other.as("").name()};
  }

  // The text of its value on one of its benchmark's axes.
  [[nodiscard]] const std::string& text(const AxisRange& axis) const;
};

// The values that the user chose, by axis.
using AxisChoices = std::map<std::string, std::vector<std::string>, std::less<>>;

inline constexpr std::size_t max_cases = 100000;

// Every combination of the benchmarks' values, where `chosen` replaces an axis's own. A benchmark passes
// over a value that only others can take. Throws UsageError for an axis that no benchmark has, a value that
// none can take, and more than max_cases.
std::vector<Case> expand_cases(const std::vector<const Benchmark*>& benchmarks, const AxisChoices& chosen);

}  // namespace readbench
