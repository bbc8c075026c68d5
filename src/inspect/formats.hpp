// The readers of each format, and what they share.
#pragma once

#include <optional>
#include <string_view>

#include "inspect/timeline.hpp"
#include "inspect/trace_bytes.hpp"

namespace readbench::programs {

Timeline read_chrome_trace(TraceBytes& bytes);
Timeline read_nsight_database(TraceBytes& bytes);

// What a function of CUDA, HIP or OpenCL does. Nothing for those that the analysis has no use for.
std::optional<CallKind> kind_of_call(std::string_view function);

// Adds a PyTorch operator or a user's range, without the counters that PyTorch appends to their names.
void add_scope(Timeline& timeline, Interval time, Id thread, std::string_view name, ScopeKind kind);

// Finds the call that started something on the device.
class Correlations {
 public:
  struct Key {
    Id process = 0;  // 0 where the format does not say which process a device's event belongs to
    std::int64_t number = 0;

    auto operator<=>(const Key&) const = default;
  };

  void add(Key key, Time start, Id call) { entries_.push_back({key, start, call}); }

  // Call it once, between the last add and the first find.
  void sort();

  // Traces of several ranks in one file repeat their numbers. The call is then the last before `start`.
  [[nodiscard]] Id find(Key key, Time start) const;

 private:
  struct Entry {
    Key key;
    Time start = 0;
    Id call = 0;

    auto operator<=>(const Entry&) const = default;
  };
  std::vector<Entry> entries_;
};

}  // namespace readbench::programs
