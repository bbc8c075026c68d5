// Tensors as ttnn and PyTorch print them. Both functions throw UsageError, which names what cannot be
// modelled.
#pragma once

#include <string_view>

#include "scenario/sources.hpp"

namespace readbench {

// A ttnn tensor, its MemoryConfig, or both in either order; or PyTorch's size and dtype.
SourceTensor read_printed_tensor(std::string_view text);

// The text starts with "MemoryConfig(", and may go on past its end. Semicolons stand for commas, as they do
// in an ops profile.
WorkloadSpec read_memory_config(std::string_view text);

}  // namespace readbench
