// The outputs in tt-metal's ops profile, ops_perf_results*.csv, in its newer or its older columns.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "results/input.hpp"
#include "scenario/scenario.hpp"
#include "scenario/workload_spec.hpp"

namespace readbench {

// An output on the device, changed by the user's flags.
struct ProfileOutput {
  std::size_t number = 0;  // as in its columns' names, so from 0
  SourcedScenario sourced;
  std::optional<UsageError> fault;  // why it has no scenario
};

struct ProfileOp {
  std::size_t number = 0;  // of its row under the header, from 1
  std::string name;
  std::vector<ProfileOutput> outputs;
};

// Throws UsageError for a file that is no such profile, or has no output on the device. A fault in one
// output's cells is that output's alone.
std::vector<ProfileOp> read_ops_profile(const Input& input, const WorkloadSpec& flags);

struct ProfileChoice {
  std::optional<std::size_t> op;
  std::optional<std::size_t> output;
};

// The chosen ops, with only their chosen outputs. Throws UsageError if that leaves no output.
std::vector<ProfileOp> chosen_from(std::vector<ProfileOp> ops, const ProfileChoice& choice);

// For messages: op 17 (Conv2d), or output 1 of op 17 (Conv2d).
std::string output_phrase(const ProfileOp& op, const ProfileOutput& output);

// Throws the output's fault under that phrase, if it has one.
const SourcedScenario& require_scenario(const ProfileOp& op, const ProfileOutput& output);

}  // namespace readbench
