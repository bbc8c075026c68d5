// Activity records in the form that CUPTI 13.0 writes them, or the nearest that an older toolkit has.
#pragma once

#include <cupti_activity.h>

#include <cstddef>
#include <cstdint>

namespace readbench::doubles {

#if CUDA_VERSION >= 13000
using KernelSample = CUpti_ActivityKernel10;
#else
using KernelSample = CUpti_ActivityKernel9;
#endif
#if CUDA_VERSION >= 12080
using CopySample = CUpti_ActivityMemcpy6;
#else
using CopySample = CUpti_ActivityMemcpy5;
#endif

inline KernelSample kernel_record(const char* name, std::uint64_t start_ns, std::uint64_t end_ns) {
  KernelSample record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = name;
  record.start = start_ns;
  record.end = end_ns;
  return record;
}

inline CopySample copy_record(std::size_t bytes, std::uint64_t start_ns, std::uint64_t end_ns,
                              [[maybe_unused]] std::size_t copies = 1, bool to_device = false) {
  CopySample record{};
  record.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
  record.copyKind = to_device ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
  record.bytes = bytes;
  record.start = start_ns;
  record.end = end_ns;
#if CUDA_VERSION >= 12080
  record.copyCount = copies;
#endif
  return record;
}

}  // namespace readbench::doubles
