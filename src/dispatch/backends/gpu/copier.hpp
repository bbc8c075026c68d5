// The two ways in which CUDA and HIP put copies on a stream: one by one, and as a batch.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "dispatch/backends/gpu/context.hpp"
#include "dispatch/backends/queue/queue.hpp"

namespace readbench::gpu {

class Copier {
 public:
  Copier(Context context, Stream stream) : context_(context), stream_(stream) {}

  void copy(const Transfer& transfer, const Extent& extent) const;

  // After this, a batch of so many copies allocates nothing.
  void reserve(std::size_t copies);

  // Only with GPU_HAS_BATCH.
  void copy_batch(const Transfer& transfer, std::span<const Extent> extents);

 private:
  Context context_;
  Stream stream_;
  std::vector<void*> batch_to_;
  std::vector<void*> batch_from_;
  std::vector<std::size_t> batch_bytes_;
};

}  // namespace readbench::gpu
