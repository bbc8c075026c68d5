// What a plug-in gives the loader. A back end defines the two functions in `backend`, and links entry.cpp.
#pragma once

#include <cstddef>
#include <memory>

#include "base/zones.hpp"
#include "dispatch/device.hpp"

namespace readbench {

struct Plugin {
  // A digest of every header whose types cross this boundary. It stays first, so that any build can read it.
  const char* interface;

  std::size_t (*count_devices)();
  std::unique_ptr<Device> (*open_device)(std::size_t index);
  void (*set_trace_sink)(zones::Sink* sink);
};

// The name of the Plugin in the shared object.
inline constexpr const char* plugin_symbol = "readbench_plugin";

namespace backend {

// At least 1. Throws Unavailable with the runtime's own reason.
std::size_t count_devices();

// `index` is below count_devices().
std::unique_ptr<Device> open_device(std::size_t index);

}  // namespace backend
}  // namespace readbench
