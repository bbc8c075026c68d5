// A Device on any Queue. A request is a row of steps: the packing kernel, the gather kernel, and the copies
// behind one wait. An upload takes them in the opposite order.
#include <algorithm>
#include <string>

#include "base/stopwatch.hpp"
#include "base/zones.hpp"
#include "dispatch/backends/queue/node_preference.hpp"
#include "dispatch/backends/queue/queue.hpp"
#include "dispatch/backends/queue/workspace.hpp"

namespace readbench {
namespace {

class QueueDevice final : public Device {
 public:
  explicit QueueDevice(std::shared_ptr<Queue> queue)
      : queue_(std::move(queue)), info_(queue_->describe()), space_(*queue_) {
    info_.modes.insert(info_.modes.begin(), {Mode::per_core, Mode::batched, Mode::gather});
    info_.modes.push_back(Mode::gather_mapped);
    info_.timers.insert(info_.timers.begin(),
                        {{.timer = Timer::host, .needs_fence = true}, {.timer = Timer::event}});
    info_.host_only = false;
    info_.writes_to_target = info_.copies_2d = info_.pins_memory = info_.uploads = true;
    queue_->set_timer(timing_.timer);
  }

  ~QueueDevice() override {
    if (in_flight_) abandon();
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  void load(std::span<const std::byte> bytes) override {
    guarded([&] { space_.load(bytes); });
    forget_untimed_writes();
  }

  void reserve(const Request& request) override {
    if (!info_.supports(request.mode)) {
      throw Unavailable(info_.name + " has no mode " + mode_names(request.mode) + " (" + info_.runtime + ")",
                        {"use the mode batched or gather"});
    }
    guarded([&] { space_.reserve(request); });
    forget_untimed_writes();
  }

  std::size_t submit(const Request& request, std::size_t first) override {
    if (first > 0 && first >= request.extents.size()) return 0;
    if (!space_.fits(request)) reserve(request);
    const std::size_t left = request.extents.size() - first;
    const auto taken = request.extents.subspan(
        first, request.mode == Mode::per_core ? std::min<std::size_t>(left, 1) : left);
    guarded([&] { enqueue(request, taken, first == 0, taken.size() == left); });
    if (request.target.empty()) {
      unread_ = {unread_.empty() ? taken.data() : unread_.data(), unread_.size() + taken.size()};
      unread_is_all_ = unread_.size() == request.extents.size();
    }
    return taken.size();
  }

  void flush() override {
    guarded([&] { queue_->flush(); });
  }

  void advance() override {
    if (!in_flight_) return;
    guarded([&] { zones::zone(zones::Track::reader, "wait", [&] { queue_->wait(); }); });
    if (step_start_) end_step(steady_now());
    in_flight_ = false;
    ++tally_.waits;
  }

  bool drain(ChunkSink& sink) override {
    if (in_flight_) return false;
    const auto landed = std::exchange(unread_, {});
    if (landed.empty()) return true;
    if (unread_is_all_) {
      sink.take(0, {space_.staging(), space_.delivered_bytes()});
      return true;
    }
    for (const Extent& extent : landed) {
      sink.take(extent.target_offset, {space_.staging() + extent.target_offset, extent.row_bytes});
    }
    return true;
  }

  Counters collect() override {
    advance();
    const Tally tally = std::exchange(tally_, {});
    Counters counters{.commands = tally.work.commands(),
                      .doorbells = tally.waits,
                      .enqueue_seconds = to_seconds(tally.enqueuing),
                      .kernels = tally.on_compute_units,
                      .fences = InducedFences{tally.fences, to_seconds(tally.fencing)}};
    if (timing_.timer != Timer::host) {
      counters.device_seconds = queue_->take_seconds(tally.work);
    } else if (timing_.fences) {
      counters.device_seconds = to_seconds(tally.fenced_steps);
    }
    if (const auto error = queue_->take_release_error()) throw Failure(*error);
    return counters;
  }

  // Counters that were not collected go, since no one time would describe them.
  void set_timing(Timing timing) override {
    if (timing.timer == timing_.timer && timing.fences == timing_.fences) return;
    advance();
    forget();
    queue_->set_timer(timing.timer);
    timing_ = timing;
  }

  HostLease allocate_pinned(std::size_t bytes, int node) override {
    const NodePreference preference(node);
    return queue_->allocate_pinned(std::max<std::size_t>(bytes, 1), preference.holds());
  }

  HostLease register_memory(std::span<std::byte> memory) override {
    return memory.empty() ? nullptr : queue_->register_memory(memory);
  }

  std::unique_ptr<Device> open_sibling() override { return make_queue_device(queue_->sibling()); }

 private:
  struct Tally {
    EnqueuedWork work;
    std::size_t on_compute_units = 0;
    std::size_t waits = 0;
    std::size_t fences = 0;
    Nanoseconds enqueuing{};
    Nanoseconds fencing{};
    Nanoseconds fenced_steps{};
  };

  static std::size_t commands_of(const Request& request) {
    const std::size_t packing = request.pack != nullptr ? 1 : 0;
    if (request.extents.empty()) return packing + request.launches.count;
    if (request.mode == Mode::gather_mapped) return packing + 1;
    return packing + (request.mode == Mode::gather ? 2 : request.extents.size());
  }

  void enqueue(const Request& request, std::span<const Extent> taken, bool opens, bool closes) {
    const Transfer transfer = space_.transfer_of(request);
    const bool uploads = request.direction == Direction::to_device;
    const bool packs = request.pack != nullptr;
    in_flight_ = true;
    // One span for the whole request: a pair of events for each copy would slow per-core more than the rest.
    const bool spans = timing_.timer == Timer::event;
    if (spans && opens) queue_->open_span(commands_of(request));
    if (packs && !uploads && opens) {
      launch([&] { queue_->launch_pack(space_.packed(), space_.memory(), space_.pack_plan()); });
    }
    if (taken.empty()) {
      launch_all(request, transfer.device);
    } else {
      move(transfer, taken, request.mode);
    }
    if (packs && uploads && closes) {
      launch([&] { queue_->launch_pack(space_.memory(), space_.packed(), space_.pack_plan()); });
    }
    if (spans && closes) queue_->close_span();
  }

  void move(const Transfer& transfer, std::span<const Extent> extents, Mode mode) {
    if (mode == Mode::gather) return gather(transfer);
    if (mode != Mode::gather_mapped) return copy(transfer, extents, mode);
    const PinnedRange& range = space_.pinned_range_of(transfer);
    launch([&] { queue_->launch_gather_mapped(transfer, range, space_.table(), space_.piece_count()); });
  }

  void gather(const Transfer& transfer) {
    const Extent whole{.row_bytes = space_.delivered_bytes()};
    const auto launch_gather = [&](void* to, void* from) {
      launch([&] { queue_->launch_gather(to, from, space_.table(), space_.piece_count()); });
    };
    if (transfer.direction == Direction::to_host) launch_gather(space_.gathered(), transfer.device);
    copy({transfer.direction, transfer.host, space_.gathered()}, {&whole, 1}, Mode::batched);
    if (transfer.direction == Direction::to_device) launch_gather(transfer.device, space_.gathered());
  }

  template <class Launch>
  void launch(Launch&& body) {
    step([&] { command(body); });
    ++tally_.work.kernels;
    ++tally_.on_compute_units;
  }

  void launch_all(const Request& request, void* total) {
    const std::size_t count = request.launches.count;
    step([&] {
      if (request.mode == Mode::graph) return replay();
      for (std::size_t i = 0; i < count; ++i)
        command([&] { queue_->launch_one_of(request.launches, total); });
    });
    (request.mode == Mode::graph ? tally_.work.replayed : tally_.work.kernels) += count;
    tally_.on_compute_units += count;
  }

  void replay() {
    for (const DeviceGraph& graph : space_.graphs()) command([&] { queue_->replay(graph); });
  }

  template <class Body>
  static void command(Body&& body) {
    zones::zone(zones::Track::host, "command", body);
  }

  void copy(const Transfer& transfer, std::span<const Extent> extents, Mode mode) {
    step([&] {
      if (mode == Mode::batch_api) {
        for_each_batch(extents, [&](auto batch) { command([&] { queue_->copy_batch(transfer, batch); }); });
      } else if (mode == Mode::graph) {
        replay();
      } else {
        for (const Extent& extent : extents) command([&] { queue_->copy(transfer, extent); });
      }
    });
    if (transfer.direction == Direction::to_device) tally_.work.has_uploads = true;
    (mode == Mode::graph ? tally_.work.replayed : tally_.work.copies) += extents.size();
    for (const Extent& extent : extents) {
      if (mode != Mode::graph) tally_.work.copied_bytes += extent.bytes();
      if (extent.bytes() <= info_.largest_kernel_copy_bytes) ++tally_.on_compute_units;
    }
  }

  // The host timer needs an idle queue on both sides of a step. The fence before one step is the fence after
  // the last, and the wait that the mode calls for anyway follows the final one.
  template <class Enqueue>
  void step(Enqueue&& body) {
    auto start = steady_now();
    if (timing_.timer == Timer::host && timing_.fences) {
      zones::zone(zones::Track::host, "induced fence", [&] { queue_->wait(); });
      const auto fenced = steady_now();
      ++tally_.fences;
      tally_.fencing += fenced - start;
      if (step_start_) end_step(fenced);
      step_start_ = start = fenced;
    }
    body();
    tally_.enqueuing += steady_now() - start;
  }

  void end_step(Nanoseconds now) { tally_.fenced_steps += now - *std::exchange(step_start_, {}); }

  template <class Action>
  void guarded(Action&& action) {
    try {
      action();
    } catch (const Error&) {
      abandon();
      throw;
    }
  }

  // The caller frees its memory as an error passes, so no copy may be left to write there.
  void abandon() noexcept {
    in_flight_ = false;
    unread_ = {};
    step_start_.reset();
    tally_ = {};
    try {
      queue_->wait();
      forget();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first error is the one to report
    }
  }

  // A tracer cannot tell them from a timed upload, so the counters of one that was not collected go too.
  void forget_untimed_writes() {
    if (timing_.timer == Timer::activity && (tally_.work.empty() || tally_.work.has_uploads)) forget();
  }

  void forget() {
    tally_ = {};
    if (timing_.timer != Timer::host) queue_->take_seconds({});
  }

  std::shared_ptr<Queue> queue_;
  DeviceInfo info_;
  Workspace space_;
  Timing timing_;
  Tally tally_;
  std::optional<Nanoseconds> step_start_;
  bool in_flight_ = false;
  std::span<const Extent> unread_;  // submitted for the staging buffer, and not yet drained
  bool unread_is_all_ = false;
};

}  // namespace

std::unique_ptr<Device> make_queue_device(std::shared_ptr<Queue> queue) {
  return std::make_unique<QueueDevice>(std::move(queue));
}

}  // namespace readbench
