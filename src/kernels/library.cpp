// The functions of readbench/copy.hpp: the same kernels as `auto`, under fixed rules instead of a
// measurement.
#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/cache.hpp"
#include "kernels/kernels.hpp"
#include "kernels/strip_kernels.hpp"
#include "readbench/copy.hpp"

namespace readbench {
namespace {

// Below this, source and destination may well be in L2, where regular stores win. One UNet shard is above it.
constexpr std::size_t large_copy_bytes = std::size_t{256} << 10;

constexpr Kernel plain_memcpy{"memcpy", Role::copy, Isa::baseline, std::memcpy};

void* copy_as_kernel(void* to, const void* from, std::size_t bytes) {
  copy(to, from, bytes);
  return to;
}

#if defined(__x86_64__)
const Kernel& kernel_named(std::span<const Kernel> rows, std::string_view name) {
  return *std::ranges::find(rows, name, &Kernel::name);
}
#endif

// Below this, no kernel beats memcpy, and glibc's does not use `rep movsb`.
constexpr std::size_t tiny_copy_bytes = 2048;

// The destination lies a few bytes further into its page than the source, as malloc's does beside an aligned
// one. `rep movsb` is then ten times slower on Zen 3, and so is glibc's memcpy where it uses that.
bool follows_closely(const void* to, const void* from) {
  const auto lead = (reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from)) % 4096;
  return lead != 0 && lead < line_bytes;
}

void copy_through_caches(void* to, const void* from, std::size_t bytes) {
  if (bytes < tiny_copy_bytes) {
    if (bytes != 0) std::memcpy(to, from, bytes);
    return;
  }
  static const CachedCopyRule rule = cached_copy_rule(cpu_kind());
  if (bytes < (follows_closely(to, from) ? rule.least_close_bytes : rule.least_bytes)) {
    std::memcpy(to, from, bytes);
    return;
  }
  // The reader starts at the front, so that is written last, in parts that stay in L2.
  constexpr std::size_t part = std::size_t{128} << 10;
  std::size_t end = bytes;
  for (std::size_t start = std::min(bytes / part, std::size_t{3}) * part; start != 0; start -= part) {
    rule.kernel.run(static_cast<std::byte*>(to) + start, static_cast<const std::byte*>(from) + start,
                    end - start);
    end = start;
  }
  rule.kernel.run(to, from, end);
}

}  // namespace

const Kernel& library_rule([[maybe_unused]] CpuKind kind) {
#if defined(__x86_64__)
  if (isa_usable(Isa::avx512)) {
    if (kind == CpuKind::zen5) return kernel_named(avx512_kernels, "avx512-stream-far");
    if (kind == CpuKind::zen4) return kernel_named(avx512_kernels, "avx512-stream");
    if (kind == CpuKind::ice_lake) return kernel_named(avx512_kernels, "avx512-stream-lanes");
  }
  if (isa_usable(Isa::avx2) && kind != CpuKind::other) {
    // A Zen core streams stores as fast as it loads. A Xeon core runs out of fill buffers first, and gains by
    // sending half of its stores through the caches.
    const bool intel = kind == CpuKind::ice_lake || kind == CpuKind::other_intel;
    return kernel_named(avx2_kernels, intel ? "avx2-mixed" : "avx2-stream-lanes");
  }
#endif
  return plain_memcpy;
}

CachedCopyRule cached_copy_rule([[maybe_unused]] CpuKind kind) {
  constexpr std::size_t never = SIZE_MAX;
#if defined(__x86_64__)
  // In a small probe on Zen 5, `rep movsb` and the read gained a quarter from 1 MiB up.
  if (kind == CpuKind::zen5) return {rep_movsb_kernel, std::size_t{1} << 20, never};
  // On Zen 4, streaming and then reading from memory wins once source and destination outgrow L3 together.
  if (kind == CpuKind::zen4 && isa_usable(Isa::avx2))
    return {kernel_named(avx2_kernels, "avx2-plain"), std::size_t{1} << 20, never, 0.6};
  if (kind == CpuKind::zen3 && isa_usable(Isa::avx2)) {
    return {kernel_named(avx2_kernels, "avx2-plain-lanes"), std::size_t{64} << 10, tiny_copy_bytes};
  }
#endif
  return {plain_memcpy, never, never};
}

void copy(void* to, const void* from, std::size_t bytes) {
  if (bytes < large_copy_bytes) return copy_through_caches(to, from, bytes);
  static const KernelFunction large_copy = library_rule(cpu_kind()).run;
  large_copy(to, from, bytes);
}

void copy_for_reading(void* to, const void* from, std::size_t bytes) {
  // Past the largest cache, the start of a copy has left it before the end is written.
  static const auto cache_bytes = static_cast<std::size_t>(static_cast<double>(largest_cache_bytes()) *
                                                           cached_copy_rule(cpu_kind()).most_of_cache);
  if (cache_bytes != 0 && bytes >= cache_bytes) return copy(to, from, bytes);
  copy_through_caches(to, from, bytes);
}

void gather(void* to, const void* const* blocks, std::size_t count, std::size_t block_bytes) {
  if (block_bytes == 0) return;
  auto* const joined = static_cast<std::byte*>(to);
  if (block_bytes < line_bytes || count * block_bytes < large_copy_bytes) {
    for (std::size_t i = 0; i < count; ++i) copy(joined + i * block_bytes, blocks[i], block_bytes);
    return;
  }
  const StripMethod method = strip_rule(true);
  method.kernel.join_rows(joined, {.starts = blocks, .count = count, .bytes = block_bytes}, method.tuning);
  store_fence();
}

const Kernel& library_kernel() {
  static constexpr Kernel kernel{"library", Role::copy, Isa::baseline, copy_as_kernel};
  return kernel;
}

}  // namespace readbench
