// What the benchmarks of the library's calls share: each has memcpy beside it, so that a ratio comes from one
// run.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "base/zones.hpp"
#include "harness/case.hpp"
#include "kernels/cache.hpp"

namespace readbench {

enum class Call { memcpy, library };
inline constexpr Names<Call, 2> call_names{"call", {"memcpy", "library"}};

namespace axis {
inline constexpr Axis<Call> call{"call", "library",
                                 [](std::string_view text) { return call_names.parse(text); },
                                 [](const Call& value) { return call_names(value); }};
}  // namespace axis

inline AxisRange both_calls() { return axis::call.over({"memcpy", "library"}); }

// Runs `work` as the stage, until its last stores have left the core.
template <class Work>
void time_call(Stopwatch& watch, Stage stage, const char* zone, Work work) {
  zones::zone(zones::Track::reader, zone, work);
  drain_stores();
  watch.lap(stage);
}

}  // namespace readbench
