// What the CPU can run, and which kind it is.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace readbench {

// avx2 includes BMI2 and FMA, and avx512 includes that and F, BW, DQ and VL. Skylake-SP lacks VBMI.
enum class Isa { baseline, sse2, avx2, avx512, avx512_vbmi, neon };

// Both kinds of AVX-512 have one name.
std::string_view isa_name(Isa isa);

// False for one that the CPU or the operating system lacks, and for those in the comma-separated
// environment variable READBENCH_DISABLE_ISA.
bool isa_usable(Isa isa);

// Of a table that starts with the baseline and ends with the widest instruction set. It never allocates.
template <class Row>
const Row& widest_usable(std::span<const Row* const> table) {
  while (!isa_usable(table.back()->isa)) table = table.first(table.size() - 1);
  return *table.back();
}

// The CPUs that want different kernels. zen3 stands for AMD's earlier ones too, and zen5 for its later ones.
enum class CpuKind { zen3, zen4, zen5, ice_lake, other_intel, other };
CpuKind cpu_kind();

// The largest cache that this core can use, or 0 if the CPU does not say.
std::size_t largest_cache_bytes();

}  // namespace readbench
