#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif

#include "dispatch/backends/gpu/kernels.hpp"
#include "dispatch/backends/queue/kernel_bodies.hpp"

namespace readbench::gpu {

__device__ inline Thread this_thread() { return {blockIdx.x, gridDim.x, threadIdx.x, blockDim.x}; }

// The activity timer knows our kernels by these unmangled names.
extern "C" __global__ void readbench_empty() {}

extern "C" __global__ void readbench_pack(Word1* __restrict__ to, const Word1* __restrict__ from,
                                          PackPlan plan) {
  pack_body(this_thread(), to, from, plan);
}

extern "C" __global__ void readbench_gather(Word1* __restrict__ to, const Word1* __restrict__ from,
                                            const Piece* __restrict__ pieces, Word8 count) {
  gather_body(this_thread(), to, from, pieces, count);
}

extern "C" __global__ void readbench_busy(Word8* total, Word8 steps) {
  busy_body(this_thread(), total, steps);
}

#define READBENCH_KERNEL extern "C" __global__ void
READBENCH_EACH_SUM(READBENCH_SUM_KERNEL)

const void* kernel_address(std::size_t index) {
#define READBENCH_ADDRESS(name) reinterpret_cast<const void*>(&readbench_##name),
#define READBENCH_SUM_ADDRESS(count) READBENCH_ADDRESS(sum_##count)
  static const void* const addresses[] = {READBENCH_ADDRESS(empty) READBENCH_ADDRESS(pack) READBENCH_ADDRESS(
      gather) READBENCH_ADDRESS(busy) READBENCH_EACH_SUM(READBENCH_SUM_ADDRESS)};
  return addresses[index];
}

}  // namespace readbench::gpu
