// `soft` with its two halves running at once. Member 0 of the team is the reader, which sleeps on the
// condition variable whenever it has no read to wait for. Member 1 issues each command and then plays the
// device.
#pragma once

#include <cstddef>
#include <functional>

#include "base/stopwatch.hpp"
#include "dispatch/soft_device.hpp"
#include "host/team.hpp"

namespace readbench {

struct PipelineTimes {
  Nanoseconds span{};
  Nanoseconds generate{};     // issuing, with the wake-ups
  Nanoseconds device_wait{};  // for room in the ring, or for a launch to be seen
  Nanoseconds reader_wait{};  // for a read to be issued, or for its bytes
};

// `received` says how many bytes `sink` has had.
PipelineTimes run_pipeline(Team& team, SoftDevice& device, const Request& request, ChunkSink& sink,
                           const std::function<std::size_t()>& received);

// Empty commands, `depth` at a time: the next are issued once the reader has seen those before.
PipelineTimes run_launches(Team& team, SoftDevice& device, std::size_t count, std::size_t depth = 1);

// For requests that deliver nothing. It throws Failure at any chunk.
class EmptySink final : public ChunkSink {
 public:
  void take(std::size_t offset, std::span<const std::byte> chunk) override;
};

}  // namespace readbench
