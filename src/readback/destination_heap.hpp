// Makes the C library's allocator treat one frame's buffers as it would in the user's loop.
//
// glibc maps a large block afresh until one such block has been freed. From then on it serves blocks up to
// that size, and at most 32 MiB, from its heap, and gives the heap's end back only when twice that size is
// free. Both thresholds belong to the process and only ever rise, so the other arms and our own allocations
// would change the outcome.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "base/units.hpp"
#include "readback/destination.hpp"

namespace readbench {

enum class Heap {
  bare,  // of a loop that allocates nothing else: it recycles one buffer, but not two of like size
  aged,  // of a program that has loaded a model: both thresholds are at their top
};

void age_heap();

// An aged heap gives its end back to the kernel once this much of it is free.
inline constexpr std::size_t aged_heap_bytes = 64 * mib;

class HeapFrame {
 public:
  // The buffers that are alive at once, in the order of their allocation.
  HeapFrame(std::vector<Destination*> buffers, Heap heap) : buffers_(std::move(buffers)), heap_(heap) {}
  ~HeapFrame() { leave(); }
  HeapFrame(const HeapFrame&) = delete;
  HeapFrame& operator=(const HeapFrame&) = delete;

  // Untimed, each time the buffers are prepared: leaves the allocator as the loop's earlier frames would
  // have.
  void enter();

  // Untimed, once they are released: gives back all that the allocator kept.
  void leave();

 private:
  void fill_holes();
  [[nodiscard]] bool recycles_all() const;

  std::vector<Destination*> buffers_;
  Heap heap_;
  std::vector<void*> fillers_;
  bool entered_ = false;
};

}  // namespace readbench
