// What `describe` finds: the bytes and commands of one workload, or of each output in a profile.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenario/ops_profile.hpp"
#include "scenario/workload.hpp"

namespace readbench {

struct Description {
  Workload workload;
  std::vector<std::string> assumed;
  std::optional<std::size_t> op;  // its row in a profile
  std::optional<std::size_t> output;
  std::string name;  // of its op, call site or preset

  // Bytes and commands are totals over the devices.
  std::size_t useful_bytes = 0;
  std::size_t moved_bytes = 0;
  std::size_t page_bytes = 0;
  std::size_t padded_page_bytes = 0;
  std::size_t commands = 0;
  Waste waste;
  std::optional<LinkRate> link;

  [[nodiscard]] std::size_t wasted_bytes() const { return moved_bytes - useful_bytes; }
};

Description description_of(const Workload& workload, std::vector<std::string> assumed);

struct Descriptions {
  std::vector<Description> workloads;          // the most wasted bytes first, or one op's in their order
  std::map<std::size_t, std::string> skipped;  // why, by op
};

// Throws UsageError, with the last output's fault, if none can be described.
Descriptions describe_outputs(const std::vector<ProfileOp>& ops);

}  // namespace readbench
