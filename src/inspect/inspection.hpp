// Which readbacks of a program cost time, and why. It is a pure function of the timeline.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "advice/cause.hpp"
#include "inspect/burst.hpp"
#include "inspect/timeline.hpp"

namespace readbench::programs {

// A cause matters where its sites together lose this share of the trace.
inline constexpr double least_share = 0.01;

// Times are seconds. `gain` is the most that a fix could give back.
struct Totals {
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  double wait = 0;
  double copy = 0;
  double idle = 0;
  double gain = 0;
};

struct Site {
  std::string name;
  std::string within;  // the annotation around its costliest burst, where the name is another
  std::string process;
  std::string device;
  Runtime runtime = Runtime::cuda;  // whose calls the user wrote
  Runtime backend = Runtime::cuda;  // what ran them: never `torch`
  Totals totals;
  double transfer_gain = 0;  // the part of the gain before each burst's last byte arrives
  bool waited_for = false;
  std::size_t bursts = 0;
  Burst typical;  // of the bursts by their cost, the one at which half of the gain is reached
  Cause cause = Cause::none;

  // Its costliest burst, from the first call to the next kernel.
  Interval worst;
  Id worst_device = 0;
  Id worst_thread = no_id;
};

struct Inspection {
  double seconds = 0;  // the trace's length
  bool used_a_device = false;

  // Devices that stand idle at the same time count once in the gain, so it may be under the sites' sum.
  Totals readbacks;
  std::vector<Site> sites;      // the costliest first
  bool several_places = false;  // whether the sites differ in process or device
  Cause bottleneck = Cause::none;
  std::vector<std::string> notes;

  [[nodiscard]] double share(double part) const { return seconds > 0 ? part / seconds : 0; }
};

Inspection inspect(const Timeline& timeline);

}  // namespace readbench::programs
