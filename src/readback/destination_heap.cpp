#include "readback/destination_heap.hpp"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "base/text.hpp"
#include "base/units.hpp"
#include "kernels/geometry.hpp"

namespace readbench {
namespace {

// From mallopt(3): where both thresholds start, and where the one for mapping stops rising.
constexpr std::size_t first_threshold = 128 * kib;
constexpr std::size_t last_threshold = aged_heap_bytes / 2;

// Any of these settings stops the thresholds from moving. The user's own program then has the same ones.
bool thresholds_are_fixed() {
  static const bool fixed = [] {
    const char* const tunables = std::getenv("GLIBC_TUNABLES");
    const std::string_view text = tunables != nullptr ? tunables : "";
    const auto names = {"MMAP_THRESHOLD", "TRIM_THRESHOLD", "TOP_PAD", "MMAP_MAX"};
    return std::ranges::any_of(names, [&](const std::string& name) {
      return std::getenv(("MALLOC_" + name + "_").c_str()) != nullptr ||
             text.find("glibc.malloc." + lower(name) + "=") != std::string_view::npos;
    });
  }();
  return fixed;
}

// Another allocator, put in glibc's place by LD_PRELOAD, takes no notice of this.
void set_thresholds(std::size_t largest_freed) {
  if (thresholds_are_fixed()) return;
  const bool risen = largest_freed > first_threshold;
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(risen ? largest_freed : first_threshold));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(risen ? 2 * largest_freed : first_threshold));
}

// As glibc counts a block that it has mapped: with its header, in whole pages.
std::size_t mapped_size(const Destination& buffer) {
  return round_up(buffer.allocated_bytes() + 3 * sizeof(std::size_t), base_page_bytes());
}

}  // namespace

void age_heap() { set_thresholds(last_threshold); }

// Whatever the other arms left in the heap then changes nothing.
bool HeapFrame::recycles_all() const {
  std::size_t total = 0;
  for (const Destination* buffer : buffers_) total += mapped_size(*buffer);
  return heap_ == Heap::aged && !thresholds_are_fixed() && total < aged_heap_bytes &&
         std::ranges::all_of(
             buffers_, [](const auto* buffer) { return mapped_size(*buffer) < last_threshold; });
}

void HeapFrame::enter() {
  if (recycles_all()) {
    age_heap();
  } else if (!std::exchange(entered_, true)) {
    // Only once: after a trial run the heap is a loop's already, and its pages are in every thread's TLB.
    std::size_t largest_freed = heap_ == Heap::aged ? last_threshold : 0;
    for (const Destination* buffer : buffers_) {
      if (mapped_size(*buffer) < last_threshold)
        largest_freed = std::max(largest_freed, mapped_size(*buffer));
    }
    set_thresholds(largest_freed);
    malloc_trim(0);
    fill_holes();
  }

  // The frame before. A block that is always mapped afresh leaves nothing behind.
  for (Destination* buffer : buffers_) {
    if (thresholds_are_fixed() || mapped_size(*buffer) < last_threshold) buffer->rehearse();
  }
  for (Destination* buffer : buffers_) buffer->give_back();
}

// Our own freed memory leaves holes in the heap, and a block from a hole is never given back to the kernel.
// The heap was just trimmed, so a block that lies below its end has come from one.
void HeapFrame::fill_holes() {
  static const char below_the_heap{};
  std::size_t size = max_bytes;
  for (const Destination* buffer : buffers_)
    size = std::min(size, std::max(buffer->allocated_bytes(), first_threshold / 2));
  const auto address = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  for (const auto end = address(sbrk(0));;) {
    void* const block = std::malloc(size);
    if (address(block) < address(&below_the_heap) || address(block) + size > end) return std::free(block);
    fillers_.push_back(block);
  }
}

void HeapFrame::leave() {
  if (!std::exchange(entered_, false)) return;
  for (void* block : fillers_) std::free(block);
  fillers_.clear();
  // The thresholds cannot be set moving again. At their top, a device's runtime gets its blocks recycled, as
  // it would have.
  age_heap();
  malloc_trim(0);
}

}  // namespace readbench
