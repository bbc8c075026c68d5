#include "dispatch/backends/gpu/copier.hpp"

#include <algorithm>

namespace readbench::gpu {
namespace {

struct CopyEnd {
  void* start;
  std::size_t pitch;
};

struct CopyEnds {
  CopyEnd to;
  CopyEnd from;
  GPU(MemcpyKind) kind;
};

CopyEnds ends_of(const Transfer& transfer, const Extent& extent) {
  const CopyEnd host{transfer.host + extent.target_offset, extent.target_pitch};
  const CopyEnd device{static_cast<std::byte*>(transfer.device) + extent.offset, extent.pitch};
  if (transfer.direction == Direction::to_device) return {device, host, GPU(MemcpyHostToDevice)};
  return {host, device, GPU(MemcpyDeviceToHost)};
}

}  // namespace

void Copier::copy(const Transfer& transfer, const Extent& extent) const {
  const auto [to, from, kind] = ends_of(transfer, extent);
  if (extent.rows == 1) {
    GPU_CALL(context_, MemcpyAsync, to.start, from.start, extent.row_bytes, kind, stream_);
  } else {
    GPU_CALL(context_, Memcpy2DAsync, to.start, to.pitch, from.start, from.pitch, extent.row_bytes,
             extent.rows, kind, stream_);
  }
}

void Copier::reserve(std::size_t copies) {
  copies = std::min(copies, most_copies_at_once);
  if (copies <= batch_bytes_.size()) return;
  batch_to_.resize(copies);
  batch_from_.resize(copies);
  batch_bytes_.resize(copies);
}

#if GPU_HAS_BATCH
void Copier::copy_batch(const Transfer& transfer, std::span<const Extent> extents) {
  for (std::size_t i = 0; i < extents.size(); ++i) {
    const CopyEnds ends = ends_of(transfer, extents[i]);
    batch_to_[i] = ends.to.start;
    batch_from_[i] = ends.from.start;
    batch_bytes_[i] = extents[i].row_bytes;
  }
  const auto batch = [&](auto... rest) {
    GPU_CALL(context_, MemcpyBatchAsync, batch_to_.data(), batch_from_.data(), batch_bytes_.data(),
             extents.size(), rest..., stream_);
  };
  [[maybe_unused]] std::size_t failed_copy = 0;
#ifdef READBENCH_FOR_HIP
  // ROCm 7.2.1 to 7.2.3 refuse any attributes.
  batch(nullptr, nullptr, std::size_t{0}, &failed_copy);
#else
  // In stream order, so that the batch reads what the packing kernel wrote.
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  std::size_t first_copy = 0;
#if CUDART_VERSION >= 13000
  batch(&attributes, &first_copy, std::size_t{1});
#else
  batch(&attributes, &first_copy, std::size_t{1}, &failed_copy);
#endif
#endif
}
#endif

}  // namespace readbench::gpu
