#include "kernels/cpu.hpp"

#include <cstdlib>

namespace readbench {
namespace {

bool cpu_has(Isa isa) {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (isa == Isa::avx512) return __builtin_cpu_supports("avx512f");
  if (isa == Isa::avx2) return __builtin_cpu_supports("avx2");
  return isa != Isa::neon;
#else
  return isa == Isa::baseline || isa == Isa::neon;
#endif
}

}  // namespace

std::string_view isa_name(Isa isa) {
  switch (isa) {
    case Isa::sse2: return "sse2";
    case Isa::avx2: return "avx2";
    case Isa::avx512: return "avx512";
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

CpuVendor cpu_vendor() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_is("amd")) return CpuVendor::amd;
  if (__builtin_cpu_is("intel")) return CpuVendor::intel;
#endif
  return CpuVendor::other;
}

}  // namespace readbench
