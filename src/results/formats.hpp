// The parser of each kind of result file. Callers with a path want read_run instead.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/error.hpp"
#include "results/input.hpp"
#include "results/run.hpp"

namespace readbench {

bool is_run_csv(const Input& input);

// Each fills its own part of `run`.
void parse_run_csv(const Input& input, Run& run);
void parse_measurement_csv(const Input& input, Run& run);
void parse_golden_json(const Input& input, const nlohmann::json& tree, Run& run);

// Also reads a golden. Throws NotARun for sound JSON of any other kind.
void parse_benchmark_json(const Input& input, Run& run);

struct NotARun : UsageError {
  using UsageError::UsageError;
};

// Fills run.config and run.origin from run.info.config_params, which stands on `line` of `input`.
void parse_config(const Input& input, std::size_t line, Run& run);

}  // namespace readbench
