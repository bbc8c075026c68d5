// The runtimes whose programs we advise.
#pragma once

#include "base/text.hpp"

namespace readbench {

// `torch` is PyTorch on a GPU of either make.
enum class Runtime { tt_metal, cuda, hip, opencl, torch };
inline constexpr Names<Runtime, 5> runtime_names{"runtime", {"tt-metal", "cuda", "hip", "opencl", "torch"}};

}  // namespace readbench
