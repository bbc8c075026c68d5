// Makes the C library's allocator treat one frame's buffers as it would in a loop that allocates nothing
// else.
//
// glibc maps a large block afresh until one such block has been freed. From then on it serves blocks up to
// that size, and at most 32 MiB, from its heap, and gives the heap's end back only when twice that size is
// free. So one buffer is recycled, while two of like size take page faults in every frame. Both thresholds
// belong to the process and only ever rise, so the other arms and our own allocations would change the
// outcome.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "base/units.hpp"
#include "readback/destination.hpp"

namespace readbench {

// Puts both thresholds at their top, where they stand in a process that has loaded a model.
void age_heap();

// Such a heap gives its end back to the kernel once this much of it is free.
inline constexpr std::size_t aged_heap_bytes = 64 * mib;

class HeapFrame {
 public:
  // The buffers that are alive at once, in the order of their allocation.
  explicit HeapFrame(std::vector<Destination*> buffers) : buffers_(std::move(buffers)) {}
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

  std::vector<Destination*> buffers_;
  std::vector<void*> fillers_;
  bool entered_ = false;
};

}  // namespace readbench
