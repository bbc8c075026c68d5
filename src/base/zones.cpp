#include "base/zones.hpp"

namespace readbench::zones {

std::atomic<Sink*> active_sink{nullptr};

}  // namespace readbench::zones
