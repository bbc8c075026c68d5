// What the hugepage benchmarks share: their sizes, and the split of one buffer among threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "base/zones.hpp"
#include "harness/case_setup.hpp"
#include "kernels/cache.hpp"
#include "scenario/read_plan.hpp"

namespace readbench {

inline AxisRange hugepage_sizes() {
  return axis::bytes.over({"4KiB", "64KiB", "675840", "4MiB", "21626880", "256MiB", "1GiB"});
}

inline std::vector<AxisRange> one_way_axes() {
  return {hugepage_sizes(),       axis::pages,          axis::threads,
          axis::cache.optional(), axis::cpu.optional(), axis::source_node.optional()};
}

inline void fill_source(const Pattern& pattern, std::span<std::byte> source, bool cold) {
  if (cold) return pattern.fill_cold(source);
  pattern.fill(source);
}

// One slice of the case's bytes for each of its threads.
class Slices {
 public:
  explicit Slices(CaseSetup& setup)
      : cold_(setup[axis::cache] == Cache::cold),
        fresh_(!is_reused(setup[axis::dest])),
        slices_(even_extents(setup[axis::bytes], setup[axis::threads])) {
    if (setup[axis::threads] > 1) team_ = &setup.team(setup[axis::threads]);
    if (slices_.size() < setup[axis::threads])
      throw UsageError("there are more threads than bytes", {"give more bytes"});
  }

  [[nodiscard]] const std::vector<Extent>& all() const { return slices_; }

  // A lone thread's warm run takes no lap, as the clock would cost more than a small copy.
  [[nodiscard]] std::vector<Stage> stages() const {
    if (fresh_) return {Stage::destination, Stage::copy};
    return cold_ || team_ != nullptr ? std::vector{Stage::copy} : std::vector<Stage>{};
  }

  // Calls work(thread) on every thread.
  template <class Work>
  void run(Stopwatch& watch, const char* zone, Work work) const {
    const auto whole = [&](std::size_t thread) {
      work(thread);
      // The last stores of a short copy would otherwise still be waiting in the core.
      if (cold_) drain_stores();
    };
    zones::zone(zones::Track::reader, zone, [&] {
      if (team_ != nullptr) return watch.lap(Stage::copy, team_->run(whole));
      whole(0);
      if (cold_ || fresh_) watch.lap(Stage::copy);
    });
  }

  // The slowest and the fastest thread of the last run, so that one badly placed thread shows.
  void report(StepRows& rows) const {
    if (team_ == nullptr) return;
    std::vector<double> times;
    std::vector<double> rates;
    for (std::size_t thread = 0; thread < slices_.size(); ++thread) {
      times.push_back(to_seconds(std::max(team_->time_of(thread), Nanoseconds{1})));
      rates.push_back(ratio_of(slices_[thread].bytes(), times.back()) / 1e9);
    }
    rows.add("thread_time_min(s)", std::ranges::min(times));
    rows.add("thread_time_max(s)", std::ranges::max(times));
    rows.add("thread_moved_min(GB/s)", std::ranges::min(rates));
    rows.add("thread_moved_max(GB/s)", std::ranges::max(rates));
  }

 private:
  bool cold_;
  bool fresh_;
  std::vector<Extent> slices_;
  Team* team_ = nullptr;
};

// What a read kernel found in each thread's slice.
class Checksums {
 public:
  explicit Checksums(const Slices& slices) : slices_(slices.all()), sums_(slices_.size()) {}

  void clear() { std::ranges::fill(sums_, Sum{}); }

  void take(KernelFunction read, const std::byte* buffer, std::size_t thread) {
    read(&sums_[thread].value, buffer + slices_[thread].offset, slices_[thread].row_bytes);
  }

  void check(const Pattern& pattern) const {
    for (std::size_t thread = 0; thread < sums_.size(); ++thread) {
      const Extent& slice = slices_[thread];
      if (sums_[thread].value == pattern.checksum(slice.offset, slice.row_bytes)) continue;
      throw Failure("the checksum of the bytes read from offset " + std::to_string(slice.offset) +
                    " is wrong");
    }
  }

 private:
  struct alignas(128) Sum {
    std::uint64_t value = 0;
  };

  std::vector<Extent> slices_;
  std::vector<Sum> sums_;
};

}  // namespace readbench
