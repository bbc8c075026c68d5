// Workloads as text. Every parser throws UsageError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tensor/workload.hpp"

namespace readbench {

// 1x1x337920x1, or as a framework prints it: [1, 1, 337920, 1].
std::vector<std::size_t> parse_shape(std::string_view text);

Grid parse_grid(std::string_view text);

// Also takes the long names, such as bfloat16 and uint8.
Dtype parse_dtype(std::string_view text);

// Its preset's name, or else in full: 4096x32-bf16-row-a32-height-64x64, or blocks-256x32768.
std::string workload_name(const Workload& workload);
Workload parse_workload(std::string_view name);

// For people: 1x1x337920x1 bf16, tiled, height-sharded on 64 cores.
std::string describe(const Workload& workload);

}  // namespace readbench
