// How a test steers a double of a runtime, and what it learns from it. A test in another process steers it
// with
//   READBENCH_DOUBLE_DEVICES=N       the number of devices
//   READBENCH_DOUBLE_FAIL=CALL:N     the Nth call of that name fails
//   READBENCH_DOUBLE_STICKY=1        and so does every later call, as after a fault on a real GPU
//   READBENCH_DOUBLE_LOSE_AFTER=N    the activity record after the first N is lost
//   READBENCH_DOUBLE_CUPTI_VERSION=N the version that CUPTI gives
//   READBENCH_DOUBLE_RUNTIME_VERSION=N the version that the runtime gives
//   READBENCH_DOUBLE_COST=KIND:NS,...  each command of that kind takes so long by the host's clock too. The
//   kinds are
//                                    copy (one call), batch-api and graph (each copy in one), kernel and
//                                    wait. KIND:NS:BYTES:NS plants a cliff: from that size on, it takes the
//                                    second time.
//   READBENCH_DOUBLE_ONE_ENGINE=1    a device's commands then take turns, whatever their stream and direction
// and a leak or a broken rule makes that process exit with broken_rule_exit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace readbench::doubles {

inline constexpr int broken_rule_exit = 70;

// On the double's own clock, a command waits `queue_ns` behind other work and then runs for this long.
inline constexpr std::uint64_t command_ns = 2000;

enum class Loss { silent, dropped, untimed };

// How CUPTI records a graph's copy.
enum class GraphRecords { copies, kernels, twice };

struct Cost {
  std::uint64_t small_ns = 0;
  std::size_t cliff_bytes = 0;
  std::uint64_t large_ns = 0;
};

struct Control {
  int devices = 1;
  int driver_version = 0;           // 0 for the runtime's own
  int runtime_version = 0;          // 0 for the header's
  std::uint32_t cupti_version = 0;  // 0 for the header's
  bool other_profiler = false;
  bool host_address_reaches_registered = true;  // false on WSL2
  GraphRecords graph_records = GraphRecords::copies;
  std::uint64_t queue_ns = 0;
  std::map<std::string, Cost> costs;
  bool one_engine = false;

  std::size_t fail_in = 0;  // counts calls down; the one that reaches 0 fails
  std::string fail_only;    // if set, only calls of this name count
  bool fail_for_memory = false;
  bool sticky = false;
  std::optional<std::size_t> lose_after;
  Loss loss = Loss::silent;

  std::string failed;  // the call that was made to fail
  std::map<std::string, std::size_t> calls;
  std::vector<std::string> broken_rules;
  std::size_t live_objects = 0;
  bool tracing = false;
  std::size_t events_made = 0;     // by OpenCL's commands
  std::optional<int> pinned_node;  // that the last pinned memory would have come from, by the caller's policy
};

// Each double exports this, under the name below.
Control& control();
inline constexpr const char* control_symbol = "readbench_double_control";

// The planted time of a command of that kind and size.
std::uint64_t cost_ns(const std::string& kind, std::size_t bytes = 0);

// Counts a call, and says whether it is to fail.
bool must_fail(const char* call);

}  // namespace readbench::doubles
