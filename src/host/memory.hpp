// How much memory is free, and how much an operation really takes.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <string_view>
#include <thread>

namespace readbench {

// The lesser of what the host and the control groups have free.
std::optional<std::size_t> free_memory_bytes();

// Throws Unavailable unless `bytes` more can be touched without meeting the OOM killer.
void require_memory(std::size_t bytes, std::string_view purpose);

// Of the whole process so far.
std::size_t page_fault_count();

// The kernel's own high-water mark of resident memory, from construction on, so no peak falls between two
// looks. Hugetlb pages, which it leaves out, are added.
class MemoryMark {
 public:
  MemoryMark();

  // What was resident at construction. Both are empty where /proc does not allow the measurement.
  [[nodiscard]] std::optional<std::size_t> setup_bytes() const { return setup_bytes_; }
  [[nodiscard]] std::optional<std::size_t> peak_bytes() const;

 private:
  std::optional<std::size_t> setup_bytes_;
  bool was_reset_ = false;
};

// Polls the proportional set size, which charges a shared page in part to each process that maps it. Every
// look takes the address space's lock, so it slows whatever runs beside it, and it can miss a short peak.
class PssSampler {
 public:
  PssSampler();
  ~PssSampler();
  PssSampler(const PssSampler&) = delete;
  PssSampler& operator=(const PssSampler&) = delete;

  [[nodiscard]] std::size_t looks() const { return looks_; }

  // Throws Failure if no look has succeeded.
  [[nodiscard]] std::size_t peak_bytes() const;

 private:
  std::atomic<bool> stop_{false};
  std::atomic<std::size_t> looks_{0};
  std::atomic<std::size_t> peak_bytes_{0};
  std::thread thread_;
};

}  // namespace readbench
