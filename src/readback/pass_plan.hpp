// The passes that take what a read delivered to the tensor that the user needs.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/strip_kernels.hpp"
#include "readback/pass.hpp"
#include "readback/strategy.hpp"

namespace readbench {

struct PassPlan {
  std::vector<Pass> each;    // on one device's part
  std::vector<Pass> joined;  // on a mesh: the join, and whatever follows it

  // A Python program's frame. ttnn and readbench.to_torch get their buffers themselves, and ttnn works on
  // the parts of a mesh side by side.
  bool in_python = false;

  std::size_t team_threads = 1;  // the most that tt-metal and torch could use
  bool calls_join = false;       // readbench::join, which uses every CPU that it may
};

PassPlan plan_passes(const Workload& workload, const ReadSteps& steps);

// How these steps strip a tensor of that geometry, where the program does so itself.
StripMethod strip_method(const ReadSteps& steps, const Geometry& geometry);

}  // namespace readbench
