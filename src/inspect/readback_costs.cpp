#include "inspect/readback_costs.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

namespace readbench::programs {
namespace {

// How far the device's clock may be off the host's, and how long a host takes from one call to the next.
constexpr Time slack = 20'000;

// One device's kernels, or its other work.
class Schedule {
 public:
  void add(Interval time) { work_.push_back(time); }

  void sort() {
    std::sort(work_.begin(), work_.end(), [](Interval a, Interval b) { return a.start < b.start; });
    for (std::size_t i = 1; i < work_.size(); ++i) work_[i].end = std::max(work_[i].end, work_[i - 1].end);
  }

  [[nodiscard]] std::size_t started_by(Time time) const {
    return std::ranges::upper_bound(work_, time, {}, &Interval::start) - work_.begin();
  }

  // When all that had started by `time` was over.
  [[nodiscard]] Time busy_until(Time time) const {
    const auto started = started_by(time);
    return started == 0 ? 0 : work_[started - 1].end;
  }

  [[nodiscard]] std::optional<Time> next_start(Time time) const {
    const auto started = started_by(time);
    return started == work_.size() ? std::nullopt : std::optional(work_[started].start);
  }

  // Visits the parts of `time` in which nothing ran.
  template <class Visit>
  void for_each_pause(Interval time, Visit visit) const {
    auto from = std::max(time.start, busy_until(time.start));
    for (auto next = started_by(time.start); from < time.end; ++next) {
      const auto to = next == work_.size() ? time.end : std::min(time.end, work_[next].start);
      if (from < to) visit(Interval{from, to});
      if (to == time.end) return;
      from = std::max(from, work_[next].end);
    }
  }

 private:
  std::vector<Interval> work_;  // once sorted, each end is the latest so far
};

std::vector<Schedule> schedules_of(const Timeline& timeline, const std::vector<DeviceWork>& work) {
  std::vector<Schedule> schedules(timeline.devices.size());
  for (const auto& piece : work) schedules[piece.device].add(piece.time);
  for (auto& schedule : schedules) schedule.sort();
  return schedules;
}

struct Waiting {
  Waiter waiter = Waiter::nobody;
  Time until = 0;  // when the host has the bytes
};

// Matches copies with waits by thread and order, since a wait does not say what it is for.
class Waits {
 public:
  explicit Waits(const Timeline& timeline) : calls_(timeline.calls), threads_(timeline.threads.size()) {
    for (const auto& call : calls_) {
      if (call.kind == CallKind::wait) threads_[call.thread].waits.push_back(call.time);
      threads_[call.thread].starts.push_back(call.time.start);
    }
    for (auto& [waits, starts] : threads_) {
      std::sort(waits.begin(), waits.end(), [](Interval a, Interval b) { return a.end < b.end; });
      std::sort(starts.begin(), starts.end());
    }
  }

  [[nodiscard]] Waiting waiting_for(const Readback& readback) const {
    const auto end = readback.time.end;
    // CUDA copies to pageable memory before it returns, whatever the function is called.
    const bool pageable = readback.memory == Memory::pageable;
    if (readback.call == no_id) return {pageable ? Waiter::at_once : Waiter::nobody, end};
    const auto& call = calls_[readback.call];
    const bool outlasted =
        call.time.end >= end && readback.memory != Memory::pinned && readback.memory != Memory::shared;
    if (call.kind == CallKind::blocking_copy || (call.kind == CallKind::async_copy && outlasted))
      return {Waiter::at_once, std::max(end, call.time.end)};

    const auto& [waits, starts] = threads_[call.thread];
    const auto ending_after = [&](Time time) {
      return std::ranges::upper_bound(waits, time, {}, &Interval::end);
    };
    const auto next = ending_after(call.time.end);
    if (next != waits.end() && next->end + slack >= end &&
        next->start <= std::max(end, call.time.end + slack)) {
      const auto next_call = std::ranges::upper_bound(starts, call.time.start);
      if (next_call == starts.end() || *next_call >= next->start) return {Waiter::at_once, end};
    }
    // A wait that began after the copy had ended was not held by it.
    const auto covering = ending_after(std::max(end - 1, call.time.end));
    return {covering != waits.end() && covering->start < end ? Waiter::later : Waiter::nobody, end};
  }

 private:
  struct Thread {
    std::vector<Interval> waits;
    std::vector<Time> starts;
  };

  const std::vector<Call>& calls_;
  std::vector<Thread> threads_;
};

// A readback that somebody waits for, and the stretch that it may be blamed for.
struct Claim {
  Id readback = 0;
  Time from = 0;
  Interval copy;
  Time delivered = 0;  // a driver may still be copying out of its staging buffer after the device is done
  Time returned = 0;
  Interval idle;  // it ends before it starts where no kernel follows, or one starts while another still runs
};

// Claims that overlap are parted where the later one begins.
void settle(std::span<const Claim> claims, const Schedule& kernels, ReadbackCosts& costs) {
  Time blamed_until = 0;
  Time idle_until = 0;
  Id open_gap = no_id;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const auto& claim = claims[i];
    auto& cost = costs.each[claim.readback];
    auto end = cost.waiter == Waiter::in_passing ? claim.returned : std::max(claim.returned, claim.idle.end);
    if (i + 1 < claims.size()) end = std::min(end, std::max(claims[i + 1].from, claim.copy.end));

    const auto blame = [&](Time& part, Time until) {
      const Interval stretch{std::max(blamed_until, claim.from), std::min(until, end)};
      if (stretch.length() <= 0) return;
      kernels.for_each_pause(stretch, [&](Interval pause) {
        part += pause.length();
        costs.lost.push_back({pause, claim.readback});
      });
      blamed_until = stretch.end;
    };
    blame(cost.lost_before, claim.copy.start);
    blame(cost.lost_during, claim.delivered);
    blame(cost.lost_after, end);

    // A gap is idle from its first copy's end, and each later copy in it takes over its own stretch.
    if (cost.waiter == Waiter::in_passing) continue;
    const bool gap_goes_on = i + 1 < claims.size() && costs.each[claims[i + 1].readback].gap == cost.gap;
    const auto idle_from = std::exchange(open_gap, cost.gap) == cost.gap ? idle_until : claim.idle.start;
    idle_until = std::max(idle_from, gap_goes_on ? std::min(end, claim.idle.end) : claim.idle.end);
    cost.idle = idle_until - idle_from;
  }
}

}  // namespace

ReadbackCosts costs_of_readbacks(const Timeline& timeline) {
  const auto& readbacks = timeline.readbacks;
  ReadbackCosts costs{.each = std::vector<ReadbackCost>(readbacks.size()),
                      .order = std::vector<Id>(readbacks.size())};
  std::iota(costs.order.begin(), costs.order.end(), 0);
  std::sort(costs.order.begin(), costs.order.end(), [&](Id a, Id b) {
    return std::tie(readbacks[a].device, readbacks[a].time.end, a) <
           std::tie(readbacks[b].device, readbacks[b].time.end, b);
  });
  const auto kernels = schedules_of(timeline, timeline.kernels);
  const auto transfers = schedules_of(timeline, timeline.transfers);
  const Waits waits(timeline);

  const auto thread_of = [&](Id index) {
    return readbacks[index].call == no_id ? no_id : timeline.calls[readbacks[index].call].thread;
  };

  // From the last, since whether a read is waited for can depend on the next.
  std::vector<std::vector<Claim>> claims(timeline.devices.size());
  for (auto place = costs.order.size(); place-- > 0;) {
    const auto index = costs.order[place];
    const auto& readback = readbacks[index];
    const auto [start, end] = readback.time;
    const auto& schedule = kernels[readback.device];
    const auto called =
        readback.call == no_id ? start : std::min(start, timeline.calls[readback.call].time.start);
    const auto waiting = waits.waiting_for(readback);
    // A kernel that starts as the copy ends is the next one, and not one that still runs.
    const auto last_instant = std::max(start, end - 1);
    auto& cost = costs.each[index];
    cost = {.waiter = waiting.waiter,
            .wait = start - called,
            .gap = static_cast<Id>(schedule.started_by(last_instant))};
    auto& later = claims[readback.device];
    if (cost.waiter == Waiter::nobody && !later.empty() &&
        costs.each[later.back().readback].gap == cost.gap &&
        thread_of(later.back().readback) == thread_of(index)) {
      cost.waiter = Waiter::in_passing;
    }
    if (cost.waiter == Waiter::nobody) continue;

    const auto earlier_work =
        std::max(schedule.busy_until(start), transfers[readback.device].busy_until(start));
    later.push_back({.readback = index,
                     .from = std::clamp(earlier_work, called, start),
                     .copy = readback.time,
                     .delivered = readback.bytes < large_read_bytes ? end : waiting.until,
                     .returned = waiting.until,
                     .idle = {std::max(end, schedule.busy_until(last_instant)),
                              schedule.next_start(last_instant).value_or(0)}});
  }
  for (std::size_t device = 0; device < claims.size(); ++device) {
    std::ranges::reverse(claims[device]);
    settle(claims[device], kernels[device], costs);
  }
  std::sort(costs.lost.begin(), costs.lost.end(),
            [](const LostStretch& a, const LostStretch& b) { return a.time.start < b.time.start; });
  return costs;
}

}  // namespace readbench::programs
