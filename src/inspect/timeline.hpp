// What a program did, in terms that no trace format owns. Each reader fills one, and the analysis reads it.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace readbench::inspect {

using Time = std::int64_t;  // nanoseconds on the trace's own clock
using Id = std::uint32_t;   // a place in one of the Timeline's lists
inline constexpr Id no_id = UINT32_MAX;

// Readers refuse what lies past these, so a sum or difference of two cannot overflow.
inline constexpr Time max_time = Time{1} << 62;
inline constexpr std::uint64_t max_copy_bytes = std::uint64_t{1} << 40;

// How far a device's clock may be off the host's.
inline constexpr Time clock_skew = 20'000;

// Some traces have whole microseconds, so that one call seems to start before the last has ended.
inline constexpr Time time_rounding = 1'000;

constexpr bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr double in_seconds(Time time) { return static_cast<double>(time) / 1e9; }

struct Interval {
  Time start = 0;
  Time end = 0;

  [[nodiscard]] Time length() const { return end - start; }
};

// Each text once. The empty one is 0.
class NameTable {
 public:
  NameTable() { add(""); }
  NameTable(NameTable&&) noexcept = default;
  NameTable& operator=(NameTable&&) noexcept = default;

  // Keeps the first 1,000 bytes, as valid UTF-8.
  Id add(std::string_view text);
  [[nodiscard]] const std::string& operator[](Id name) const { return names_[name]; }

 private:
  std::deque<std::string> names_;  // the index points into them, so the table moves and is never copied
  std::unordered_map<std::string_view, Id> index_;
};

// A thread or a device, as the names of its process and of itself.
struct Place {
  Id process = 0;
  Id name = 0;

  auto operator<=>(const Place&) const = default;
};

class PlaceTable {
 public:
  Id add(Place place);
  [[nodiscard]] const Place& operator[](Id place) const { return places_[place]; }
  [[nodiscard]] std::size_t size() const { return places_.size(); }

 private:
  std::vector<Place> places_;
  std::map<Place, Id> index_;
};

enum class CallKind : std::uint8_t { blocking_copy, async_copy, launch, wait };

// A call of the host into the device's runtime.
struct Call {
  Interval time;
  Id thread = 0;
  Id name = 0;
  Id caller = 0;  // the calling function's name, where the trace has it
  CallKind kind = CallKind::launch;
  bool dependencies_known = false;  // the Timeline lists all that it awaits, beyond its own stream's order
  Id location = 0;                  // the caller's file:line, as a name
};

// Whether a function of CUDA or HIP waits for every stream.
bool waits_for_whole_device(std::string_view function);

// A wait returns, and any other call's work starts, only when the work that `on` launched has ended.
struct Dependency {
  Id call = 0;
  Id on = 0;  // an earlier call
};

// A `step` is one pass of the program's main loop.
enum class ScopeKind : std::uint8_t { operation, function, annotation, step };

// A named stretch of a host thread, such as a PyTorch operator.
struct Scope {
  Interval time;
  Id thread = 0;
  Id name = 0;
  ScopeKind kind = ScopeKind::annotation;
};

// A kernel, or a copy, fill or marker that is no readback.
struct DeviceWork {
  Interval time;
  Id device = 0;
  Id stream = 0;
  Id name = 0;
  Id call = no_id;          // that launched it
  bool is_upload = false;   // a copy from the host to the device
  std::uint64_t bytes = 0;  // of an upload
};

// `shared` is ordinary memory of a host that shares it with the device, so pinning would change nothing.
// `unified` memory migrates to the host when the host touches it.
enum class Memory : std::uint8_t { unknown, pageable, pinned, shared, unified };

// A copy from the device to the host.
struct Readback {
  Interval time;
  Id device = 0;
  Id stream = 0;
  Id call = no_id;
  Memory memory = Memory::unknown;
  std::uint64_t bytes = 0;

  // Only our own recordings know the rest. Zero is unknown.
  std::uint64_t buffer = 0;
  std::uint64_t offset = 0;
  std::uint64_t rows = 0;  // of a rectangular read
  std::uint64_t pitch = 0;
  std::uint64_t faulted_bytes = 0;  // of the destination, that had no page yet
};

struct Timeline {
  NameTable names;
  PlaceTable threads;
  PlaceTable devices;  // a device is listed once for each process that uses it
  std::vector<Call> calls;
  std::vector<Dependency> dependencies;
  std::vector<Scope> scopes;
  std::vector<DeviceWork> kernels;
  std::vector<DeviceWork> transfers;
  std::vector<Readback> readbacks;
  Interval span{max_time, 0};  // of all events; it ends before it starts while there are none
  std::vector<std::string> notes;
  std::string cut_short;  // why a recording of ours lacks part of the run; empty if it is whole
  std::string unread;     // why readbacks may have been missed, as a clause; empty if none can have been

  void extend(Interval time);
  [[nodiscard]] bool used_a_device() const {
    return !kernels.empty() || !transfers.empty() || !readbacks.empty();
  }
};

}  // namespace readbench::inspect
