// CUDA's runtime, or with READBENCH_FOR_HIP defined HIP's, under one set of names: GPU(Malloc) is cudaMalloc
// or hipMalloc. Their headers clash, so a source that includes this is compiled once for each.
#pragma once

#include <string>

#ifdef READBENCH_FOR_HIP
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#define GPU(name) hip##name
#define GPU_PREFIX "hip"
#define GPU_EITHER(cuda, hip) hip
#define GPU_HAS_BATCH 1
#if HIP_VERSION < 70100000
// The runtime may be newer than the header. Its version says whether it has this call.
struct hipMemcpyAttributes;
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] hipError_t hipMemcpyBatchAsync(void** to, void** from, size_t* bytes, size_t count,
                                                        hipMemcpyAttributes* attributes, size_t* firsts,
                                                        size_t attribute_count, size_t* failed,
                                                        hipStream_t stream);
#endif
#else
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#define GPU_PREFIX "cuda"
#define GPU_EITHER(cuda, hip) cuda
#define GPU_HAS_BATCH (CUDART_VERSION >= 12080)
#endif

namespace readbench::gpu {

using Status = GPU(Error_t);
using Stream = GPU(Stream_t);
using Event = GPU(Event_t);
using Graph = GPU(Graph_t);
using GraphExec = GPU(GraphExec_t);
using Properties = GPU_EITHER(cudaDeviceProp, hipDeviceProp_t);

inline constexpr const char* product = GPU_EITHER("CUDA", "HIP");

// As in "CUDA 13.0" or "HIP 5.2", from what GPU(RuntimeGetVersion) or GPU(DriverGetVersion) gave.
inline std::string version_text(int version) {
  const int major = version / GPU_EITHER(1000, 10'000'000);
  const int minor = version / GPU_EITHER(10, 100'000) % 100;
  return std::string(product) + " " + std::to_string(major) + "." + std::to_string(minor);
}

}  // namespace readbench::gpu
