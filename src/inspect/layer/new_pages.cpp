#include "inspect/layer/new_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace readbench::inspect {
namespace {

constexpr std::size_t tiny_read_bytes = 256;
constexpr std::size_t large_read_bytes = 64 << 10;

// The kernel is asked about this much at once, which is a huge page of x86-64. Reads that step through it
// share the answer from before the first of them, whose fault may bring in all of it.
constexpr std::size_t window_bytes = 2 << 20;

constexpr unsigned char unmapped = 2;  // mincore answers 0 or 1

struct PagesSeen {
  std::uintptr_t last_read_end = 0;
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  std::array<unsigned char, window_bytes / 4096> resident{};
};
thread_local PagesSeen pages_seen;

}  // namespace

std::size_t bytes_without_pages(const void* destination, std::size_t bytes) {
  static const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto& seen = pages_seen;
  const auto start = reinterpret_cast<std::uintptr_t>(destination);
  const auto end = start + bytes;
  const bool steps_on = start - seen.last_read_end < large_read_bytes;
  seen.last_read_end = end;
  if (!steps_on) seen.end = 0;
  if (bytes < (steps_on ? tiny_read_bytes : large_read_bytes)) return 0;

  std::size_t missing = 0;
  for (auto at = start; at < end;) {
    const auto page = at & ~(page_bytes - 1);
    if (page >= seen.end) {
      seen.start = page;
      seen.end = (page | (window_bytes - 1)) + 1;
      // At the end of a mapping it fails, having answered for the pages before.
      seen.resident.fill(unmapped);
      mincore(reinterpret_cast<void*>(page), seen.end - page, seen.resident.data());
    }
    const auto state = seen.resident[(page - seen.start) / page_bytes];
    if (state == unmapped) break;  // the driver will refuse this read, or crash
    const auto next = std::min(end, page + page_bytes);
    if (state == 0) missing += next - at;
    at = next;
  }
  return missing;
}

void forget_pages() { pages_seen.last_read_end = 0; }

}  // namespace readbench::inspect
