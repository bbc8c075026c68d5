#include "base/trace.hpp"

namespace readbench::trace {

std::atomic<Sink*> active_sink{nullptr};

}  // namespace readbench::trace
