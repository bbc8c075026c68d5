// Reads CUPTI's buffers, and holds their records against the work that was enqueued.
#pragma once

#include <cupti_activity.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "dispatch/backends/queue/busy_time.hpp"
#include "dispatch/backends/queue/queue.hpp"

namespace readbench::gpu {

// That of CUDA 12.8 or 12.0, whichever first had the records that we read.
inline constexpr std::uint32_t least_cupti_version = CUDA_VERSION >= 12080 ? 26 : 19;

class CuptiRecords {
 public:
  // Takes in our kernels and all copies.
  void read(std::span<std::uint8_t> buffer, decltype(&cuptiActivityGetNextRecord) next_record);

  // Throws Failure unless none was dropped and the records, each with its times, are those of `work`.
  // Copies to the device count only if it has uploads, since those of a load are not timed.
  [[nodiscard]] double seconds(const EnqueuedWork& work, std::size_t dropped) const;

 private:
  struct Seen {
    EnqueuedWork work;
    std::vector<Interval> intervals;
  };

  Seen uploads_;
  Seen others_;
  bool cut_short_ = false;
};

}  // namespace readbench::gpu
