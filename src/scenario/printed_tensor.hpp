// Tensors as ttnn, PyTorch and other frameworks print them.
#pragma once

#include <string_view>

#include "scenario/sources.hpp"

namespace readbench {

// A ttnn tensor or its attributes, with its MemoryConfig and its topology in any order; or any framework's
// shape and type. Throws UsageError for a text with no tensor or with several, and for a value that is
// unknown, unless the user's `flags` override it.
SourceTensor read_printed_tensor(std::string_view pasted, const WorkloadSpec& flags);

}  // namespace readbench
