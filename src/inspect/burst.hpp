// A call site's reads between two kernels.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "inspect/readback_costs.hpp"
#include "inspect/timeline.hpp"
#include "scenario/scenario.hpp"

namespace readbench::programs {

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

  [[nodiscard]] std::uint64_t read_bytes() const { return bytes / reads; }
};

// `readbacks` is not empty, and in order.
Burst describe_burst(const Timeline& timeline, const ReadbackCosts& costs, std::span<const Id> readbacks);

// The same reads, for a question to measure.
SourcedScenario scenario_of(const Burst& burst, Runtime runtime);

// The flags that give a question the same Scenario, as words.
std::vector<std::string> flags_of_burst(const Burst& burst, Runtime runtime);

}  // namespace readbench::programs
