// A device holds memory, takes read requests in order, and says when they have landed.
// The interface is private to one build: plug-ins come from the same tree as the programs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "readbench/strip.hpp"
#include "scenario/extent.hpp"
#include "scenario/read_method.hpp"

namespace readbench {

// Whether the mode issues a copy for each extent, so that one may have several rows.
constexpr bool takes_2d_extents(Mode mode) {
  return mode == Mode::per_core || mode == Mode::batched || mode == Mode::graph;
}

// A graph holds its addresses, so with a new buffer for each frame it would be built each time.
constexpr bool needs_reused_target(Mode mode) { return mode == Mode::graph; }

// A kernel reaches only the host memory that its runtime has pinned or registered.
constexpr bool needs_pinned_target(Mode mode) { return mode == Mode::gather_mapped; }

// How a real device's own time is taken.
enum class Timer { host, event, activity };
inline constexpr Names<Timer, 3> timer_names{"timer", {"host", "event", "activity"}};

struct TimerInfo {
  Timer timer = Timer::host;
  bool needs_fence = false;
};

struct Timing {
  Timer timer = Timer::event;
  bool fences = true;  // false drops the fences that the timer needs, and with them its time
};

// The defaults describe `soft`.
struct DeviceInfo {
  std::string name;  // as --device takes it
  std::string model;
  std::string driver;
  std::string runtime;
  std::string bus_address;  // 0000:3b:00.0, or empty
  std::vector<Mode> modes;
  std::vector<TimerInfo> timers;  // none if the device's own time is not taken

  bool host_only = true;  // it stands in for hardware: it has no link, and its own time does not count
  bool writes_to_target = false;  // so no host kernel has to copy out of a ring
  bool copies_2d = false;
  bool pins_memory = false;
  bool uploads = false;

  // A 2D copy is one command only if both of its pitches are multiples of this.
  std::size_t copy_2d_unit_bytes = 1;

  // The runtime makes a copy of up to this size with a kernel of its own.
  std::size_t largest_kernel_copy_bytes = 0;

  // Its call for a batch of copies only loops over them.
  bool batch_is_a_loop = false;

  [[nodiscard]] bool supports(Mode mode) const { return std::ranges::find(modes, mode) != modes.end(); }

  // What a run file says of the device, by key.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> facts() const {
    std::vector<std::pair<std::string, std::string>> all{{"device", name}, {"device_model", model}};
    if (!driver.empty()) all.emplace_back("driver", driver);
    if (!runtime.empty()) all.emplace_back("runtime", runtime);
    return all;
  }

  // A clause that says why this mode does less than its name promises, if so.
  [[nodiscard]] std::optional<std::string> caveat(Mode mode) const {
    if (mode != Mode::batch_api || !batch_is_a_loop) return {};
    return "the batch call of " + runtime +
           " only loops over its copies, so batch-api is no batch there; ROCm 7.14 has a real one";
  }

  // A clause that says why these extents will cost more than they seem to, if they will.
  [[nodiscard]] std::optional<std::string> caveat(std::span<const Extent> extents) const {
    const bool split = std::ranges::any_of(extents, [&](const Extent& extent) {
      return extent.rows > 1 && (extent.pitch | extent.target_pitch) % copy_2d_unit_bytes != 0;
    });
    if (!split) return {};
    return runtime + " may turn this 2D copy into a copy for each row, as a pitch is not a multiple of " +
           std::to_string(copy_2d_unit_bytes) + " B";
  }
};

inline constexpr std::size_t most_launch_arguments = 64;

// Kernels that move nothing, one after another. Those that are not empty count their runs in the total: the
// first 8 bytes of the device's memory.
struct Launches {
  std::size_t count = 1;

  // None, or a power of two: the total's address, and the numbers from 1 on. It adds 1 and all of those.
  std::size_t arguments = 0;

  // If set, the kernel fills every compute unit with threads that take this many steps, and adds 1.
  std::size_t busy_steps = 0;

  bool operator==(const Launches&) const = default;
};

struct Request {
  // Never empty ones, and their targets fill the delivered bytes from 0 without a gap. Those of one row come
  // in the order of their targets. 2D ones need a target and a mode that takes them. With no extents at all,
  // it is `launches`.
  std::span<const Extent> extents;
  Mode mode = Mode::per_core;

  // If set, the device first packs its memory into the plain row-major tensor, which the extents then
  // address. An upload ends by unpacking it.
  const Layout* pack = nullptr;

  // Where the bytes go. If empty, they land in the device's own ring or staging buffer and reach a ChunkSink.
  std::span<std::byte> target;

  // With to_device every copy runs backwards, from `target`, which must be set, to the device's memory.
  Direction direction = Direction::to_host;

  // Without extents. The mode graph replays them; any other makes a call for each. `soft` has only the
  // default.
  Launches launches;
};

class ChunkSink {
 public:
  virtual ~ChunkSink() = default;

  // `chunk` belongs at `offset` in the delivered bytes, and is valid only during the call.
  virtual void take(std::size_t offset, std::span<const std::byte> chunk) = 0;
};

// Waits that only the timer needed.
struct InducedFences {
  std::size_t count = 0;
  double seconds = 0;
};

// What happened since the last collect(). What a device cannot count, it leaves empty.
struct Counters {
  std::size_t commands = 0;                  // read sequences; on a real device, copies and kernels enqueued
  std::optional<std::size_t> command_bytes;  // unknown behind a runtime
  std::size_t doorbells = 0;                 // on a real device, the waits that the mode itself calls for
  std::optional<double> enqueue_seconds;     // real devices: inside the calls that enqueue, without any wait
  std::optional<double> device_seconds;      // real devices: by the chosen timer; none if it lacked its fence
  std::optional<std::size_t> kernels;        // of the commands, those that ran on compute units
  std::optional<InducedFences> fences;
};

// Keeps host memory allocated by, or registered with, a device's runtime. It must not outlive the device.
using HostLease = std::shared_ptr<std::byte>;

// Every call throws Failure for a device error, and Unavailable for a lack of memory.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;

  // Makes `bytes` the device's memory, and returns once they are there. The caller keeps them unchanged until
  // its requests have landed. Only a larger size than before allocates.
  virtual void load(std::span<const std::byte> bytes) = 0;

  // Untimed: sets up whatever `request` will need, such as a staging buffer or a table on the device.
  // Its target may be set or changed afterwards, though a graph is then built again inside submit(). If its
  // extents or its layout change in place, or it packs and load() has been called since, reserve it again.
  virtual void reserve(const Request& /*request*/) {}

  // Issues the extents from `first` on, and returns how many it took. The request stays alive, and no other
  // is submitted, until it has landed.
  virtual std::size_t submit(const Request& request, std::size_t first) = 0;

  // Sees that what was submitted is under way, for a caller that will wait for another device first.
  virtual void flush() {}

  // `soft` works until its ring is full or its commands are done. A real device waits for what was submitted.
  virtual void advance() = 0;

  // Hands what has landed to `sink`, unless the request had a target. True once all that was submitted has.
  virtual bool drain(ChunkSink& sink) = 0;

  // Untimed. Throws Failure if the timer lost a record.
  virtual Counters collect() = 0;

  // For a device with timers.
  virtual void set_timing(Timing /*timing*/) {}

  // For one that pins memory. The pages are taken from NUMA node `node` if the system and the runtime allow
  // it, which is for the caller to check. A negative one leaves the choice to the runtime.
  virtual HostLease allocate_pinned(std::size_t /*bytes*/, int /*node*/ = -1) { return nullptr; }
  virtual HostLease register_memory(std::span<std::byte> /*memory*/) { return nullptr; }

  // For one that takes uploads: the same hardware through a second queue, with memory of its own, so that
  // both can work at once. Neither may then use the activity timer.
  virtual std::unique_ptr<Device> open_sibling() { return nullptr; }
};

}  // namespace readbench
