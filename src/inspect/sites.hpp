// A trace's readbacks by the place in the program that made them, and what the trace shows of each place.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "advice/cause.hpp"
#include "inspect/burst.hpp"
#include "inspect/program_graph.hpp"
#include "inspect/timeline.hpp"

namespace readbench::inspect {

// Times are seconds.
struct Totals {
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  double wait = 0;  // from the calls to the copies
  double copy = 0;
  double idle = 0;

  Totals& operator+=(const Totals& other);
};

struct SiteRead {
  Id readback = 0;
  std::optional<float> share_after_fix;  // of its transfer, if its burst has the typical one's cause
};

struct Site {
  std::string name;  // made of the next two
  std::string operation;
  std::string function;
  std::string location;  // file:line
  std::string within;    // the annotation around its worst burst, where the name is another
  std::string process;
  std::string device;
  Id device_id = 0;
  Runtime runtime = Runtime::cuda;  // whose calls the user wrote
  Runtime backend = Runtime::cuda;  // what ran them: never `torch`

  std::vector<SiteRead> reads;
  Totals totals;
  double held = 0;         // seconds that the host spent in its calls and waits
  double host_idle = 0;    // the part of the idle time before the host had launched the next kernel
  double queued_idle = 0;  // the part that ends with a kernel launched before the read
  std::string host_work;   // what fills most of `host_idle`

  std::size_t bursts = 0;
  Burst typical;  // a middling one, of the kind whose transfers take longest in all
  Cause transfer_cause = Cause::none;
  double rate = 0;  // bytes a second that a fix is taken to reach
  bool rate_seen = false;

  // Its worst burst, from the first call to the next kernel.
  Interval worst;
  Id worst_thread = no_id;
};

std::vector<Site> sites_of(const Timeline& timeline, const ProgramGraph& graph);

}  // namespace readbench::inspect
