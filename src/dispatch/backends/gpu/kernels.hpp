// The device kernels, as GPU(LaunchKernel) takes them. They are C++17, and built by nvcc or hipcc.
#pragma once

namespace readbench::gpu {

const void* empty_kernel();   // ()
const void* pack_kernel();    // (to, from, PackPlan)
const void* gather_kernel();  // (to, from, pieces, Word8 count)

}  // namespace readbench::gpu
