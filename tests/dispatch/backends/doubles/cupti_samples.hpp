// Activity records in the form that this toolkit's CUPTI writes them.
#pragma once

#include <cupti_activity.h>

#include <cstddef>
#include <cstdint>

namespace readbench::doubles {

using KernelSample = READBENCH_CUPTI_KERNEL_RECORD;
using CopySample = READBENCH_CUPTI_MEMCPY_RECORD;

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

template <class Record>
Record in_graph(Record record, std::uint32_t graph = 1) {
  record.graphId = graph;
  return record;
}

}  // namespace readbench::doubles
