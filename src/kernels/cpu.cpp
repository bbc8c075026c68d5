#include "kernels/cpu.hpp"

#include <algorithm>
#include <cstdlib>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace readbench {
namespace {

bool cpu_has(Isa isa) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  switch (isa) {
    case Isa::avx512_vbmi: return cpu_has(Isa::avx512) && __builtin_cpu_supports("avx512vbmi");
    case Isa::avx512:
      return cpu_has(Isa::avx2) && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
             __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    case Isa::avx2:
      return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
             __builtin_cpu_supports("fma");
    default: return isa != Isa::neon;
  }
#else
  return isa == Isa::baseline || isa == Isa::neon;
#endif
}

}  // namespace

std::string_view isa_name(Isa isa) {
  switch (isa) {
    case Isa::sse2: return "sse2";
    case Isa::avx2: return "avx2";
    case Isa::avx512:
    case Isa::avx512_vbmi: return "avx512";
    case Isa::neon: return "neon";
    case Isa::baseline: break;
  }
  return "baseline";
}

bool isa_usable(Isa isa) {
  const char* disabled = std::getenv("READBENCH_DISABLE_ISA");
  const bool masked = disabled != nullptr && isa != Isa::baseline &&
                      std::string_view(disabled).find(isa_name(isa)) != std::string_view::npos;
  return !masked && cpu_has(isa);
}

#if defined(__x86_64__)

CpuKind cpu_kind() {
  __builtin_cpu_init();
  if (__builtin_cpu_is("icelake-server")) return CpuKind::ice_lake;
  if (__builtin_cpu_is("intel")) return CpuKind::other_intel;
  if (!__builtin_cpu_is("amd")) return CpuKind::other;
  // Zen 3 and Zen 4 share a family, and the compiler may be older than Zen 5's.
  constexpr unsigned zen5_family = 0x1A;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid(1, &eax, &ebx, &ecx, &edx);
  if ((eax >> 8 & 0xF) + (eax >> 20 & 0xFF) >= zen5_family) return CpuKind::zen5;
  return cpu_has(Isa::avx512) ? CpuKind::zen4 : CpuKind::zen3;
}

// Not sysconf, which may give the sum of an EPYC's L3 caches, though a core can use only one of them.
std::size_t largest_cache_bytes() {
  __builtin_cpu_init();
  const unsigned leaf = __builtin_cpu_is("amd") ? 0x8000001D : 4;
  std::size_t largest = 0;
  unsigned type = 0, shape = 0, sets = 0, unused = 0;
  for (unsigned cache = 0;
       __get_cpuid_count(leaf, cache, &type, &shape, &sets, &unused) != 0 && (type & 0x1F) != 0; ++cache) {
    const std::size_t ways = (shape >> 22) + 1, partitions = (shape >> 12 & 0x3FF) + 1,
                      line = (shape & 0xFFF) + 1;
    largest = std::max(largest, ways * partitions * line * (std::size_t{sets} + 1));
  }
  return largest;
}

#else

CpuKind cpu_kind() { return CpuKind::other; }
std::size_t largest_cache_bytes() { return 0; }

#endif

}  // namespace readbench
