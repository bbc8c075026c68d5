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

class CuptiRecords {
 public:
  // Takes in our kernels and all copies but those to the device, which are never timed.
  void read(std::span<std::uint8_t> buffer, decltype(&cuptiActivityGetNextRecord) next_record);

  // Throws Failure unless none was dropped and the records, each with its times, are those of `work`.
  [[nodiscard]] double seconds(const Work& work, std::size_t dropped) const;

 private:
  Work seen_;
  std::vector<Interval> intervals_;
  bool cut_short_ = false;
};

}  // namespace readbench::gpu
