// What the CPU can run, and which kind it is.
#pragma once

#include <string_view>

namespace readbench {

enum class Isa { baseline, sse2, avx2, avx512, neon };

std::string_view isa_name(Isa isa);

// False for one that the CPU or the operating system lacks, and for those in the comma-separated
// environment variable READBENCH_DISABLE_ISA.
bool isa_usable(Isa isa);

enum class CpuVendor { amd, intel, other };
CpuVendor cpu_vendor();

}  // namespace readbench
