// Finds real devices through plug-ins, which are loaded at run time so that one build runs without any
// driver.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/zones.hpp"
#include "dispatch/device.hpp"

namespace readbench {

// cuda, hip and opencl, whether or not this build has their plug-ins.
const std::vector<std::string>& backend_names();

// At least 1. Throws Unavailable, with the runtime's own reason, where there is no plug-in, driver or device.
std::size_t count_devices(std::string_view backend);

// Throws Unavailable as above, and for an index that does not exist.
std::unique_ptr<Device> open_real_device(std::string_view backend, std::size_t index);

// Sets zones::active_sink in the program and in every loaded plug-in.
void set_trace_sink(zones::Sink* sink);

}  // namespace readbench
