#include "hugepage/mapping.hpp"

#include <fmt/format.h>
#include <numaif.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "kernels/geometry.hpp"

namespace readbench {
namespace {

constexpr int populate_write = 23;  // MADV_POPULATE_WRITE, which older C libraries do not name

[[noreturn]] void fail_to_map(std::size_t bytes) {
  throw Unavailable(fmt::format("cannot map {}: {}", format_size(bytes), std::strerror(errno)),
                    {"measure a smaller size, or raise the limit that `ulimit -v` shows"});
}

// From the start of its first page. The kernel rounds the end up by itself.
std::span<std::byte> from_page_start(std::span<std::byte> memory) {
  const std::size_t past = reinterpret_cast<std::uintptr_t>(memory.data()) % base_page_bytes();
  return {memory.data() - past, memory.size() + past};
}

}  // namespace

std::size_t base_page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

void Mapping::Unmap::operator()(std::byte* start) const { munmap(start, bytes); }

Mapping::Mapping(std::size_t bytes, int protection, int flags) {
  void* start = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (start == MAP_FAILED) fail_to_map(bytes);
  whole_ = {static_cast<std::byte*>(start), Unmap{bytes}};
  bytes_ = {whole_.get(), bytes};
}

Mapping Mapping::plain(std::size_t bytes) { return {bytes, PROT_READ | PROT_WRITE, 0}; }

Mapping Mapping::guarded(std::size_t bytes, std::size_t alignment) {
  const std::size_t size = round_up(bytes, alignment);
  Mapping mapping(size + alignment + base_page_bytes(), PROT_NONE, 0);
  const auto start = reinterpret_cast<std::uintptr_t>(mapping.bytes_.data());
  mapping.bytes_ = mapping.bytes_.subspan(round_up(start + 1, alignment) - start, size);
  if (mprotect(mapping.bytes_.data(), size, PROT_READ | PROT_WRITE) != 0) fail_to_map(size);
  return mapping;
}

Mapping Mapping::from_pool(std::size_t bytes, std::size_t page_bytes) {
  return {round_up(bytes, page_bytes), PROT_READ | PROT_WRITE,
          MAP_HUGETLB | std::countr_zero(page_bytes) << MAP_HUGE_SHIFT};
}

// Success would prove nothing, so the result is read from /proc afterwards.
void Mapping::advise_huge(bool wanted) const {
  madvise(bytes_.data(), bytes_.size(), wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

bool bind_to_node(std::span<std::byte> memory, int node) {
  const auto pages = from_page_start(memory);
  constexpr std::size_t word_bits = 64;
  const auto bit = static_cast<std::size_t>(node);
  std::vector<unsigned long> mask(bit / word_bits + 2);
  mask[bit / word_bits] = 1UL << bit % word_bits;
  return mbind(pages.data(), pages.size(), MPOL_BIND, mask.data(), mask.size() * word_bits, 0) == 0;
}

bool populate_pages(std::span<std::byte> memory) {
  const auto pages = from_page_start(memory);
  if (madvise(pages.data(), pages.size(), populate_write) == 0) return true;
  if (errno == ENOMEM || errno == EFAULT) return false;
  touch_pages(memory, base_page_bytes(), {});
  return true;
}

// The kernel checks the advice before it finds that the range is empty.
bool can_populate() { return madvise(nullptr, 0, populate_write) == 0; }

void touch_pages(std::span<std::byte> memory, std::size_t page_bytes, std::byte value) {
  if (memory.empty()) return;
  for (std::size_t at = 0; at < memory.size(); at += page_bytes)
    *static_cast<volatile std::byte*>(&memory[at]) = value;
  // Memory that starts within a page may end in one more.
  *static_cast<volatile std::byte*>(&memory.back()) = value;
}

bool is_resident(std::span<std::byte> memory) {
  const auto pages = from_page_start(memory);
  std::vector<unsigned char> states(divide_up(pages.size(), base_page_bytes()));
  return mincore(pages.data(), pages.size(), states.data()) == 0 &&
         std::ranges::all_of(states, [](unsigned char state) { return (state & 1) != 0; });
}

}  // namespace readbench
