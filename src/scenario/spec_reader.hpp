// Collects what a source says, a value at a time.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "scenario/workload_spec.hpp"

namespace readbench {

struct SpecReader {
  const WorkloadSpec& flags;
  WorkloadSpec says;

  // A value that `parse` refuses is no fault where the user's `flag` overrides it.
  template <class Value, class Parse>
  void read(std::optional<Value> WorkloadSpec::* member, std::string_view flag, Parse parse) {
    try {
      says.*member = parse();
    } catch (const UsageError& error) {
      if (flags.*member) return;
      auto hints = error.hints();
      hints.push_back(std::string(flag) + " overrides it");
      throw UsageError(error.what(), hints);
    }
  }
};

}  // namespace readbench
