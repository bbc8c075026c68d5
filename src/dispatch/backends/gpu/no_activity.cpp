#include "dispatch/backends/gpu/activity.hpp"
#include "dispatch/backends/gpu/api.hpp"

namespace readbench::gpu {

std::optional<std::string> activity_obstacle() {
  return GPU_EITHER("this build was made without CUPTI", "the HIP plug-in has no tracer");
}

std::unique_ptr<ActivityTimer> start_activity_timer() { throw Unavailable(*activity_obstacle()); }

}  // namespace readbench::gpu
