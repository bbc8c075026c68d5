// What /proc/cpuinfo says of the first CPU.
#pragma once

#include <string>
#include <string_view>

namespace readbench {

struct CpuInfo {
  // With its family and model numbers, since a hypervisor may give several generations one name. Runs are
  // comparable only where this is equal, and it is empty where the text does not identify the CPU.
  std::string model;
  bool virtual_machine = false;
};

CpuInfo parse_cpuinfo(std::string_view text);

// Read once, since the kernel writes that file anew for every CPU on each read.
const CpuInfo& this_cpu();

}  // namespace readbench
