// ttnn's MemoryConfig, as it is printed and as an ops profile holds it.
#pragma once

#include <string_view>

#include "scenario/workload_spec.hpp"

namespace readbench {

inline constexpr std::string_view config_opening = "memoryconfig(";

// `config` is plain_text, from config_opening to its closing bracket. Throws UsageError for a value that is
// unknown, unless the user's `flags` override it.
WorkloadSpec read_memory_config(std::string_view config, const WorkloadSpec& flags);

}  // namespace readbench
