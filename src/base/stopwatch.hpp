// The clock, and the stopwatch on which an operation charges its time to stages.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <optional>

#include "base/text.hpp"

namespace readbench {

using Nanoseconds = std::chrono::nanoseconds;

constexpr double to_seconds(Nanoseconds time) { return std::chrono::duration<double>(time).count(); }
constexpr Nanoseconds from_seconds(double seconds) {
  return std::chrono::duration_cast<Nanoseconds>(std::chrono::duration<double>(seconds));
}

inline Nanoseconds steady_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

// The monotonic clock. Tests put a scripted one in its place.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Nanoseconds now() { return steady_now(); }

  // How long, so far, the measuring threads were ready to run while others had their CPUs. It may cost a
  // system call.
  virtual Nanoseconds lost() { return {}; }

  // Waits without sleeping, so that the core stays at speed.
  virtual void spin(Nanoseconds time) {
    for (const auto until = now() + time; now() < until;) {
    }
  }
};

enum class Stage { destination, generate, copy, strip, convert, join, device };
inline constexpr std::size_t stage_count = 7;
inline constexpr Names<Stage, stage_count> stage_names{
    "stage", {"destination", "generate", "copy", "strip", "convert", "join", "device"}};

// Runs from its construction.
class Stopwatch {
 public:
  // Given the clock's lost() as it is now, each lap also finds what it lost. That takes time between the
  // laps, so it is only for work that stands still while this thread does.
  explicit Stopwatch(Clock& clock, std::optional<Nanoseconds> lost_so_far = {})
      : clock_(clock), lost_so_far_(lost_so_far), start_(clock.now()), lap_start_(start_) {}

  // Charges the time since the last lap to `stage`.
  void lap(Stage stage) {
    const auto now = clock_.now();
    const auto span = now - lap_start_;
    add(stage, span);
    lap_start_ = now;
    if (lost_so_far_ && span >= shortest_preemption) find_lost(stage, *lost_so_far_, span);
  }

  // Charges `span` instead. A team of threads times itself, so that waking it is left out.
  void lap(Stage stage, Nanoseconds span) {
    add(stage, span);
    lap_start_ = clock_.now();
  }

  [[nodiscard]] Nanoseconds elapsed() const { return clock_.now() - start_; }

  // Empty for a stage that was never charged.
  [[nodiscard]] std::optional<Nanoseconds> charged(Stage stage) const {
    return laps_[static_cast<std::size_t>(stage)];
  }

  // The part of what was charged in which the thread had lost its CPU.
  [[nodiscard]] Nanoseconds lost(Stage stage) const { return lost_[static_cast<std::size_t>(stage)]; }

 private:
  // A shorter lap cannot hold another process's turn, and asking would cost too much beside it.
  static constexpr std::chrono::microseconds shortest_preemption{100};

  void find_lost(Stage stage, Nanoseconds before, Nanoseconds span) {
    const auto so_far = clock_.lost();
    // A loss longer than the lap came between two laps.
    if (so_far - before < span) lost_[static_cast<std::size_t>(stage)] += so_far - before;
    lost_so_far_ = so_far;
    lap_start_ = clock_.now();
  }

  void add(Stage stage, Nanoseconds time) {
    auto& total = laps_[static_cast<std::size_t>(stage)];
    total = total.value_or(Nanoseconds{}) + time;
  }

  Clock& clock_;
  std::array<std::optional<Nanoseconds>, stage_count> laps_{};
  std::array<Nanoseconds, stage_count> lost_{};
  std::optional<Nanoseconds> lost_so_far_;
  Nanoseconds start_;
  Nanoseconds lap_start_;
};

}  // namespace readbench
