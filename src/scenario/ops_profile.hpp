// The outputs in tt-metal's ops profile, ops_perf_results*.csv, in its newer or its older columns.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "results/input.hpp"
#include "scenario/sources.hpp"

namespace readbench {

struct ProfileOp {
  std::size_t number = 0;  // of its row under the header, from 1
  std::string name;
  bool has_output = false;  // on the device
  SourceTensor output;
  std::optional<UsageError> fault;  // why that cannot be read

  // Its output, changed by the user's flags. Throws UsageError.
  [[nodiscard]] SourcedScenario resolve(const WorkloadSpec& flags) const;
};

// Throws UsageError for a file that is no such profile, or has no output on the device. A fault in one row's
// cells is that op's alone.
std::vector<ProfileOp> read_ops_profile(const Input& input);

// The op with that number, or else the last with an output on the device. Throws UsageError.
const ProfileOp& choose_op(const std::vector<ProfileOp>& ops, std::optional<std::size_t> number);

}  // namespace readbench
