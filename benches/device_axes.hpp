// The axes of dispatch/link, dispatch/latency, dispatch/launch and hugepage/acquire (docs/devices.md).
#pragma once

#include <cstddef>
#include <vector>

#include "base/text.hpp"
#include "harness/axes.hpp"

namespace readbench {

// What moves the bytes over the link.
enum class LinkEngine { copy, kernel };
inline constexpr Names<LinkEngine, 2> link_engine_names{"engine", {"copy", "kernel"}};

// The devices that copy at the same time as the case's own.
struct OtherDevices {
  bool all = false;  // of its back end
  std::vector<DeviceName> named;

  [[nodiscard]] bool none() const { return !all && named.empty(); }
};

// What a second queue does during a small read.
enum class Background { none, to_host, to_device, kernel };
inline constexpr Names<Background, 4> background_names{"load", {"none", "to-host", "to-device", "kernel"}};

enum class AcquireMethod { touch, populate, pinned, registered };
inline constexpr Names<AcquireMethod, 4> acquire_method_names{"method",
                                                              {"touch", "populate", "pinned", "registered"}};

namespace axis {

extern const Axis<Direction> link_direction;  // `direction`, with the value `both`
extern const Axis<LinkEngine> engine;
extern const Axis<OtherDevices> other_devices;  // `with`
extern const Axis<Background> load;
extern const Axis<std::size_t> load_bytes, arguments, depth;
extern const Axis<AcquireMethod> method;

}  // namespace axis
}  // namespace readbench
