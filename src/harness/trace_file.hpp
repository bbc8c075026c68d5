// The spans of the traced pass, in memory and as a Chrome trace.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "base/zones.hpp"

namespace readbench {

struct TraceSpan {
  const char* name;
  Nanoseconds start;
  Nanoseconds end;
};

inline constexpr Names<zones::Track, 3> track_names{"track", {"host", "reader", "device"}};

// By track, in the order that they began.
using TrackSpans = std::array<std::vector<TraceSpan>, 3>;

class SpanRecorder final : public zones::Sink {
 public:
  // Each zone also goes to `also`, if there is one.
  explicit SpanRecorder(zones::Sink* also = nullptr) : also_(also) {}

  void begin(zones::Track track, const char* name) override;
  void end(zones::Track track) override;

  // Keeps the memory, so that a second run records without allocating.
  void clear();
  [[nodiscard]] TrackSpans spans() const;

 private:
  struct alignas(128) Lane {
    std::vector<TraceSpan> spans;
    std::vector<std::size_t> open;
  };

  std::array<Lane, 3> lanes_;
  zones::Sink* also_;
};

struct TracedCase {
  std::string name;
  TrackSpans tracks;
  double traced_seconds = 0;
  double untraced_seconds = 0;
};

// Each case is a process, whose threads are the tracks. Every case starts at zero, so that they line up.
std::string chrome_trace(const std::vector<TracedCase>& cases);

}  // namespace readbench
