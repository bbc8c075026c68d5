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

const void* empty_kernel() { return reinterpret_cast<const void*>(&readbench_empty); }
const void* pack_kernel() { return reinterpret_cast<const void*>(&readbench_pack); }
const void* gather_kernel() { return reinterpret_cast<const void*>(&readbench_gather); }

}  // namespace readbench::gpu
