// The changes that `diagnose` tries. One more fix is one more row in fixes.cpp.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "advice/cause.hpp"
#include "advice/runtime_calls.hpp"
#include "dispatch/device.hpp"
#include "questions/subject.hpp"

namespace readbench {

// What a fix asks of the user, the least first.
enum class Work { flag, call, kernel };

// What a fix replaces. Those of one slot are alternatives, and those of different slots can be combined.
enum class Slot { strategy, pages, mode, destination, kernel };

// The readback that the fixes start from.
struct Situation {
  Situation(const Subject& subject, const DeviceInfo& on);

  [[nodiscard]] bool can_tune_copy() const {
    return !device.writes_to_target && baseline[axis::kernel] != "auto";
  }

  Case baseline;
  Workload workload;
  const DeviceInfo& device;
  RuntimeCalls calls;
  bool converts;
  double padding_fraction;    // of the bytes moved
  bool copy_is_read = false;  // by a second pass, which is the faster for finding it in cache
};

struct Remedy {
  Cause cause = Cause::none;
  std::string advice;  // completes "... makes this readback faster"
  std::string how;     // two or three lines that name the call or the setting
};

struct Fix {
  std::string_view name;
  Slot slot;
  Work work;
  bool (*applies)(const Situation&);  // false where it would change nothing
  Case (*change)(const Case&);
  Remedy (*remedy)(const Situation&);
};

// The same read into a buffer that it keeps.
Case reusing(const Case& read);

// In the order that the output lists them.
std::span<const Fix> all_fixes();

}  // namespace readbench
