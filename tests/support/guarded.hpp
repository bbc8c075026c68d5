#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <random>
#include <span>

namespace readbench {

// Whole pages between two inaccessible ones, so that any access past either end is a crash.
class GuardedPages {
 public:
  explicit GuardedPages(std::size_t bytes)
      : page_(static_cast<std::size_t>(sysconf(_SC_PAGESIZE))),
        size_((bytes / page_ + 1) * page_),
        start_(static_cast<std::byte*>(
            mmap(nullptr, size_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(start_ + page_, size_, PROT_READ | PROT_WRITE);
  }
  ~GuardedPages() { munmap(start_, size_ + 2 * page_); }
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;

  [[nodiscard]] std::span<std::byte> bytes() const { return {start_ + page_, size_}; }

 private:
  std::size_t page_;
  std::size_t size_;
  std::byte* start_;
};

// No byte is zero.
inline void fill_randomly(std::span<std::byte> bytes, std::mt19937_64& random) {
  for (auto& byte : bytes) byte = static_cast<std::byte>(random() % 255 + 1);
}

}  // namespace readbench
