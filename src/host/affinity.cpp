#include "host/affinity.hpp"

#include <sched.h>

#include <array>

namespace readbench {
namespace {

// Room for 8,192 CPUs, the most that Linux can be built for.
using CpuMask = std::array<cpu_set_t, 8>;

void set_affinity(const std::vector<int>& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  sched_setaffinity(0, sizeof mask, mask.data());
}

}  // namespace

std::vector<int> allowed_cpus() {
  CpuMask mask{};
  std::vector<int> cpus;
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return cpus;
  const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
  for (int cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

ScopedAffinity::ScopedAffinity(const std::vector<int>& cpus) : before_(allowed_cpus()) {
  set_affinity(cpus);
  set_ = allowed_cpus();
}

// A mask that somebody else has set in the meantime is theirs to keep.
ScopedAffinity::~ScopedAffinity() {
  if (allowed_cpus() == set_) set_affinity(before_);
}

void PinWatch::look() {
  const int cpu = sched_getcpu();
  if (cpu >= 0) seen.insert(cpu);
  held = held && cpu == wanted && allowed_cpus() == std::vector{wanted};
}

}  // namespace readbench
