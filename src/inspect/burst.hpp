// A call site's reads between two kernels.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "advice/cause.hpp"
#include "inspect/program_graph.hpp"
#include "inspect/timeline.hpp"
#include "scenario/scenario.hpp"

namespace readbench::inspect {

// A command costs about 10 µs, in which a PCIe 4 link would have moved this much.
inline constexpr std::uint64_t large_read_bytes = 256 << 10;

struct Burst {
  std::size_t reads = 0;
  std::uint64_t bytes = 0;
  bool equal_sizes = true;
  std::uint64_t rows = 0;  // where the bytes are known to be equal rows at one pitch; otherwise 0
  std::uint64_t pitch = 0;
  bool rectangular = false;
  bool blocking = false;
  Memory memory = Memory::unknown;
  bool faults = false;          // most of the destination's pages were new
  bool faults_counted = false;  // as only our own recordings do
  double transfer = 0;          // seconds, without the wait for earlier work
  double copying = 0;           // the part of it in which the device copies

  [[nodiscard]] std::uint64_t read_bytes() const { return bytes / reads; }

  // Where the trace does not show it, reads that do not block are taken to be pinned.
  [[nodiscard]] bool pinned() const {
    return memory == Memory::pinned || (memory == Memory::unknown && !blocking);
  }
};

// `readbacks` is not empty, and in order.
Burst describe_burst(const Timeline& timeline, const ProgramGraph& graph, std::span<const Id> readbacks);

// What would shorten the transfer: commands, destination, link, or none for a few small reads. `rate` is the
// bytes a second that a good destination gets.
Cause cause_of_transfer(const Burst& burst, double rate);

// The share of the transfer that is left after that cause's fix: one read in place of many, a kept and pinned
// buffer, or half the bytes.
double share_after_fix(const Burst& burst, Cause cause, double rate);

// The same reads, for a question to measure.
SourcedScenario scenario_of(const Burst& burst, Runtime runtime);

// What that assumes of the workload, and also of the way that it is read.
std::vector<std::string> assumptions_of(const Burst& burst, Runtime runtime);

// The flags that give a question the same Scenario, as words.
std::vector<std::string> flags_of_burst(const Burst& burst, Runtime runtime);

}  // namespace readbench::inspect
