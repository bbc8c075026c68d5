#include "kernels/cache.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__)
#include <cpuid.h>
#include <emmintrin.h>
#endif

namespace readbench {
namespace {

template <class Flush>
void each_line(std::span<const std::byte> memory, std::uintptr_t line, Flush flush) {
  if (memory.empty()) return;
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data());
  for (auto at = start / line * line; at < start + memory.size(); at += line) flush(at);
}

}  // namespace

#if defined(__x86_64__)

namespace {

// clflushopt overlaps its flushes. Plain clflush takes them one at a time on Intel.
bool has_clflushopt() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_CLFLUSHOPT) != 0;
}

void start_flush(std::span<const std::byte> memory) {
  static const bool overlapped = has_clflushopt();
  if (overlapped) {
    each_line(memory, 64, [](std::uintptr_t at) { asm volatile("clflushopt (%0)" : : "r"(at) : "memory"); });
  } else {
    each_line(memory, 64, [](std::uintptr_t at) { asm volatile("clflush (%0)" : : "r"(at) : "memory"); });
  }
}

}  // namespace

void stream_units(std::byte* to, std::span<const std::byte> from) {
  for (std::size_t at = 0; at < from.size(); at += 16) {
    long long low = 0;
    long long high = 0;
    std::memcpy(&low, from.data() + at, sizeof low);
    std::memcpy(&high, from.data() + at + sizeof low, sizeof high);
    asm("" : "+r"(low), "+r"(high));  // keeps the compiler from merging the two loads
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), _mm_set_epi64x(high, low));
  }
}

// A streaming store evicts its line by itself. The ragged ends go through the cache and are flushed.
void copy_to_dram(std::byte* to, std::span<const std::byte> from) {
  const std::size_t head = std::min(-reinterpret_cast<std::uintptr_t>(to) % 16, from.size());
  const std::size_t body = (from.size() - head) / 16 * 16;
  for (std::size_t at = head; at < head + body; at += 16) {
    const auto unit = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from.data() + at));
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), unit);
  }
  for (const auto part : {from.first(head), from.subspan(head + body)}) {
    std::byte* const place = to + (part.data() - from.data());
    std::ranges::copy(part, place);
    start_flush({place, part.size()});
  }
}

void store_fence() { _mm_sfence(); }
void drain_stores() { _mm_mfence(); }
void cpu_pause() { _mm_pause(); }

#else

namespace {

// Linux lets user code clean and invalidate to the point of coherency. CTR_EL0 gives the smallest line.
void start_flush(std::span<const std::byte> memory) {
  std::uintptr_t cache_type = 0;
  asm("mrs %0, ctr_el0" : "=r"(cache_type));
  each_line(memory, std::uintptr_t{4} << (cache_type >> 16 & 15), [](std::uintptr_t at) {
    asm volatile("dc civac, %0" : : "r"(at) : "memory");
  });
}

}  // namespace

void stream_units(std::byte* to, std::span<const std::byte> from) {
  for (std::size_t at = 0; at < from.size(); at += 16) {
    std::uint64_t halves[2];
    std::memcpy(halves, from.data() + at, sizeof halves);
    asm volatile("stnp %1, %2, [%0]" : : "r"(to + at), "r"(halves[0]), "r"(halves[1]) : "memory");
  }
}

// STNP is only a hint, so the lines are flushed as well.
void copy_to_dram(std::byte* to, std::span<const std::byte> from) {
  std::ranges::copy(from, to);
  start_flush({to, from.size()});
}

void store_fence() { asm volatile("dmb oshst" : : : "memory"); }
void drain_stores() { asm volatile("dsb sy" : : : "memory"); }
void cpu_pause() { asm volatile("yield"); }

#endif

void flush_caches(std::span<const std::byte> memory) {
  start_flush(memory);
  drain_stores();
}

}  // namespace readbench
