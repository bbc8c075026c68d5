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

// The first with the records that we read. CUDA 12.1's gives this, though later headers list 12.0 as 19.
inline constexpr std::uint32_t least_cupti_version = 18;

class CuptiRecords {
 public:
  // Takes in our kernels, all copies, and whatever a graph ran. `version` is that of the CUPTI that wrote
  // them.
  void read(std::span<std::uint8_t> buffer, decltype(&cuptiActivityGetNextRecord) next_record,
            std::uint32_t version);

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
  std::vector<Interval> replayed_;
  bool cut_short_ = false;
};

}  // namespace readbench::gpu
