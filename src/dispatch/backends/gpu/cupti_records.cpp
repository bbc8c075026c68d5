#include "dispatch/backends/gpu/cupti_records.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace readbench::gpu {
namespace {

// Each version of a record keeps the last one's fields in place, so these also read later ones.
using KernelRecord = CUpti_ActivityKernel9;
#if CUDA_VERSION >= 12080
using CopyRecord = CUpti_ActivityMemcpy6;
// Before CUDA 12.8's CUPTI, a record ends short of that count.
std::size_t copies_in(const CopyRecord& record, std::uint32_t version) {
  return version >= 26 && record.copyCount > 0 ? record.copyCount : 1;
}
#else
using CopyRecord = CUpti_ActivityMemcpy5;
std::size_t copies_in(const CopyRecord& /*record*/, std::uint32_t /*version*/) { return 1; }
#endif

bool is_ours(const char* name) {
  return name != nullptr && std::ranges::count(device_kernel_names, std::string_view(name)) > 0;
}

std::string work_text(const EnqueuedWork& work) {
  return counted(work.kernels, "kernel") + " and " + counted(work.copies, "transfer") + " of " +
         counted(work.copied_bytes, "byte") +
         (work.replayed == 0 ? "" : " beside " + counted(work.replayed, "graph node"));
}

[[noreturn]] void refuse_records(const std::string& cause) {
  throw Failure("the activity timer has no time: " + cause, {"run again, or with --timing event"});
}

}  // namespace

void CuptiRecords::read(std::span<std::uint8_t> buffer, decltype(&cuptiActivityGetNextRecord) next_record,
                        std::uint32_t version) {
  if (buffer.empty()) return;
  CUpti_Activity* record = nullptr;
  CUptiResult status = CUPTI_SUCCESS;
  while ((status = next_record(buffer.data(), buffer.size(), &record)) == CUPTI_SUCCESS) {
    if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      const auto& copy = *reinterpret_cast<const CopyRecord*>(record);
      if (copy.graphId != 0) {
        replayed_.push_back({copy.start, copy.end});
        continue;
      }
      Seen& seen = copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ? uploads_ : others_;
      seen.work.copies += copies_in(copy, version);
      seen.work.copied_bytes += copy.bytes;
      seen.intervals.push_back({copy.start, copy.end});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto& kernel = *reinterpret_cast<const KernelRecord*>(record);
      if (kernel.graphId != 0) replayed_.push_back({kernel.start, kernel.end});
      if (kernel.graphId != 0 || !is_ours(kernel.name)) continue;
      ++others_.work.kernels;
      others_.intervals.push_back({kernel.start, kernel.end});
    }
  }
  cut_short_ = cut_short_ || status != CUPTI_ERROR_MAX_LIMIT_REACHED;
}

double CuptiRecords::seconds(const EnqueuedWork& work, std::size_t dropped) const {
  auto [seen, intervals] = others_;
  if (work.has_uploads) {
    seen.copies += uploads_.work.copies;
    seen.copied_bytes += uploads_.work.copied_bytes;
    intervals.insert(intervals.end(), uploads_.intervals.begin(), uploads_.intervals.end());
  }
  intervals.insert(intervals.end(), replayed_.begin(), replayed_.end());
  if (dropped > 0) refuse_records("CUPTI dropped " + counted(dropped, "record"));
  if (!std::ranges::all_of(intervals, &Interval::valid)) refuse_records("a CUPTI record lacks its times");
  // The driver may split or merge copies, which keeps their bytes. What a record of a batch counts as its
  // bytes is not documented, but its copies are. A lost or a foreign record changes both.
  const bool copies_match = seen.copied_bytes == work.copied_bytes || seen.copies == work.copies;
  // A graph's copy may be recorded as one or two copies, each of its full size, or as the driver's own
  // kernels.
  seen.replayed = replayed_.size();
  const bool graphs_match = work.replayed == 0 ? seen.replayed == 0 : seen.replayed >= work.replayed;
  if (seen.kernels != work.kernels || !copies_match || !graphs_match) {
    refuse_records("CUPTI recorded " + work_text(seen) + ", for " + work_text(work) +
                   (cut_short_ ? ", and a buffer held an incomplete record" : ""));
  }
  return busy_seconds(intervals);
}

}  // namespace readbench::gpu
