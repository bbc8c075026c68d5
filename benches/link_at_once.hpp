// The cases of dispatch/link in which several copies run at once. Their bytes add up.
#pragma once

#include <vector>

#include "harness/case_setup.hpp"

namespace readbench {

// A read and an upload, on two queues of one device.
Operation link_both_ways(CaseSetup& setup);

// The case's own device, and then those of its axis `with`.
std::vector<DeviceName> devices_of_link(const Case& measured);

// A copy on each of those, from a thread and a buffer near it.
Operation link_on_all_devices(CaseSetup& setup);

}  // namespace readbench
