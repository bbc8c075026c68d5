// Takes samples of operations in shuffled rounds, within a wall-clock budget (docs/method.md).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "base/stopwatch.hpp"
#include "harness/operation.hpp"
#include "host/ranks.hpp"

namespace readbench {

// The fewest rounds that can give a 95% interval, and the number to aim for.
inline constexpr std::size_t least_rounds = 6;
inline constexpr std::size_t good_rounds = 30;

// The fewest whose median one stray sample cannot move far.
inline constexpr std::size_t loser_rounds = 3;

// Every figure is for one run.
struct Sample {
  double seconds = 0;
  std::array<double, stage_count> stage_seconds{};
  double page_faults = 0;
  std::size_t verified_bytes = 0;
  StepRows figures;

  // Other processes had the CPU for this long during the run. A sole worker's times leave that out.
  double lost_seconds = 0;

  [[nodiscard]] bool interrupted() const;
};

// How many rounds to take, within a budget.
struct RoundLimits {
  std::size_t most = 1000;
  std::size_t least = least_rounds;  // taken even if they overrun the budget

  // The arms from this one on do the same work on the same buffers, and only the fastest of them matter.
  // Where time is short, those that have lost get no more samples.
  std::optional<std::size_t> first_contender;

  // These arms have clearly lost a trial. Where the least rounds do not fit, they get `loser_rounds`.
  std::vector<std::size_t> losers;
};

struct SamplerHooks {
  std::function<void()> after_run = [] {};               // on the measuring thread, outside the timed span
  std::function<void(double)> progress = [](double) {};  // the fraction of the sampling that is done

  // What a run costs with its preparation and its check, as soon as that is known and after the first round.
  std::function<void(Nanoseconds)> pace = [](Nanoseconds) {};

  // Must call `run`, which is one prepared run of the arm in the first round: a trial run, or a long one.
  std::function<void(std::size_t arm, const std::function<void()>& run)> observe_once =
      [](std::size_t, const std::function<void()>& run) { run(); };
};

class Sampler {
 public:
  Sampler(std::span<Operation> operations, Clock& clock, std::uint64_t seed, SamplerHooks hooks = {});

  // Samples by arm and then by round. The budget covers the warm-up, but the least rounds are always taken.
  // A sample in which the thread lost its CPU is set aside and taken again within its round, while that
  // helps. A signal ends it early, with Interrupted unless there are that many already.
  std::vector<std::vector<Sample>> rounds(Nanoseconds budget, const RoundLimits& limits, Ranks& ranks);

  // The fastest arm, by rounds in which the slower half drops out. Nothing is verified. Arm 0 wins a tie.
  std::size_t race(Nanoseconds budget);

  // Runs that were made before the first sample.
  [[nodiscard]] std::size_t warm_ups(std::size_t arm) const { return arms_[arm].warm_ups; }

  // Runs in one sample.
  [[nodiscard]] std::size_t repeats(std::size_t arm) const { return arms_[arm].repeats; }

  [[nodiscard]] std::size_t samples_set_aside(std::size_t arm) const { return arms_[arm].set_aside; }

 private:
  struct Arm {
    std::size_t repeats = 1;
    std::size_t warm_ups = 0;
    std::size_t set_aside = 0;
    std::size_t undisturbed = 0;
    bool brief = false;
  };

  double warm_up(std::size_t arm);
  double warm_up_and_check(std::size_t arm);
  void warm_up_all(Nanoseconds round_budget);
  Sample take_first(std::size_t arm, Ranks& ranks);
  Sample take(std::size_t arm, Ranks& ranks, bool observed = false);
  Sample take_undisturbed(std::size_t arm, Ranks& ranks, bool observed);
  void finish(std::size_t arm, Sample& sample);

  std::span<Operation> operations_;
  std::vector<Arm> arms_;
  Clock& clock_;
  std::mt19937_64 random_;
  SamplerHooks hooks_;
  std::size_t last_arm_ = 0;
};

// Times `runs` runs of a prepared operation in one span. The sample holds their total.
Sample time_runs(Operation& operation, std::size_t runs, Clock& clock);

}  // namespace readbench
