#include "host/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "host/cgroup.hpp"

namespace readbench {
namespace {

std::optional<std::size_t> host_free_bytes() {
  return keyed_number(read_system_file("/proc/meminfo").value_or(""), "MemAvailable:");
}

std::optional<std::size_t> resident_bytes(std::string_view key) {
  const auto status = read_system_file("/proc/self/status").value_or("");
  const auto bytes = keyed_number(status, key);
  if (!bytes) return {};
  if (*bytes == 0) throw Failure(fmt::format("the kernel reports {} 0 for a running process", key));
  return *bytes + keyed_number(status, "HugetlbPages:").value_or(0);
}

}  // namespace

std::optional<std::size_t> free_memory_bytes() {
  const auto host = host_free_bytes();
  const auto group = Cgroups().free_memory_bytes();
  return host && group ? std::min(host, group) : std::max(host, group);
}

void require_memory(std::size_t bytes, std::string_view purpose) {
  // Page tables and the program's own growth come on top.
  const std::size_t needed = bytes + bytes / 256 + 8 * mib;
  const auto free = free_memory_bytes();
  if (!free || needed <= *free) return;
  const bool by_group =
      Cgroups().free_memory_bytes().value_or(max_bytes) < host_free_bytes().value_or(max_bytes);
  throw Unavailable(fmt::format("{} needs {} of memory, and {} has {} free", purpose, format_size(needed),
                                by_group ? "this process's cgroup" : "the host", format_size(*free)),
                    {by_group ? "measure a smaller size, or raise the container's memory limit"
                              : "measure a smaller size, or free some memory"});
}

std::size_t page_fault_count() {
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) != 0)
    throw Failure("the kernel does not count this process's page faults");
  return static_cast<std::size_t>(usage.ru_minflt + usage.ru_majflt);
}

MemoryMark::MemoryMark() : setup_bytes_(resident_bytes("VmRSS:")) {
  std::ofstream clear("/proc/self/clear_refs");
  was_reset_ = static_cast<bool>(clear << "5" << std::flush);
}

std::optional<std::size_t> MemoryMark::peak_bytes() const {
  return was_reset_ ? resident_bytes("VmHWM:") : std::nullopt;
}

PssSampler::PssSampler()
    : thread_([this] {
        do {
          const auto rollup = read_system_file("/proc/self/smaps_rollup").value_or("");
          if (const auto pss = keyed_number(rollup, "Pss:")) {
            const auto hugetlb = keyed_number(rollup, "Private_Hugetlb:").value_or(0);
            peak_bytes_ = std::max(peak_bytes_.load(), *pss + hugetlb);
            ++looks_;
          }
          std::this_thread::sleep_for(std::chrono::milliseconds(2));
        } while (!stop_);
      }) {}

PssSampler::~PssSampler() {
  stop_ = true;
  thread_.join();
}

std::size_t PssSampler::peak_bytes() const {
  if (looks_ == 0) {
    throw Failure("the PSS sampler never read /proc/self/smaps_rollup",
                  {"measure for longer, or without --pss-sampler"});
  }
  return peak_bytes_;
}

}  // namespace readbench
