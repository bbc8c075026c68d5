#include "harness/sampler.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "host/memory.hpp"

namespace readbench {
namespace {

// A sample this short still feels the arm before it: its clock speed, its branch history, its cache lines.
constexpr double brief_seconds = 1e-3;
constexpr auto settling_time = std::chrono::milliseconds(2);

// Cold code is nothing beside a run this long.
constexpr double long_seconds = 10e-3;

// An operation this short is repeated within a sample.
constexpr double tiny_seconds = 10e-6;

// One that needs no preparation is repeated for this long, which dwarfs the clock's cost and the first run's.
constexpr double steady_seconds = 200e-6;

std::vector<std::size_t> first_numbers(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// Unlike std::shuffle, this gives the same order for a seed with every standard library, and so on every
// rank.
void shuffle_arms(std::vector<std::size_t>& arms, std::mt19937_64& random) {
  for (std::size_t left = arms.size(); left > 1; --left) std::swap(arms[left - 1], arms[random() % left]);
}

void add_per_run(Sample& total, const Sample& part, std::size_t runs) {
  total.seconds += ratio_of(part.seconds, runs);
  total.lost_seconds += ratio_of(part.lost_seconds, runs);
  total.page_faults += ratio_of(part.page_faults, runs);
  for (std::size_t i = 0; i < stage_count; ++i)
    total.stage_seconds[i] += ratio_of(part.stage_seconds[i], runs);
}

// Times `work` as the operation's `stages`, or with none as a whole.
template <class Body>
Sample time_work(const Operation& operation, std::span<const Stage> stages, Clock& clock, Body work) {
  Sample sample;
  const std::size_t faults_before = page_fault_count();
  const auto lost_before = clock.lost();
  const bool by_stage = operation.sole_worker && !stages.empty();
  Stopwatch watch(clock, by_stage ? std::optional(lost_before) : std::nullopt);
  work(watch);
  const auto elapsed = watch.elapsed();
  if (!by_stage) {
    // A loss longer than the work came just before or after it.
    const auto lost = std::max(clock.lost() - lost_before, Nanoseconds{});
    if (lost < elapsed || !operation.sole_worker) sample.lost_seconds = to_seconds(lost);
  }
  sample.page_faults = static_cast<double>(page_fault_count() - faults_before);

  if (stages.empty())
    sample.seconds = to_seconds(elapsed) - (operation.sole_worker ? sample.lost_seconds : 0);
  for (const Stage stage : stages) {
    const auto charged = watch.charged(stage);
    if (!charged) throw Failure("the stage " + stage_names(stage) + " was never timed");
    const double seconds = to_seconds(*charged - watch.lost(stage));
    sample.stage_seconds[static_cast<std::size_t>(stage)] = seconds;
    if (stage == Stage::device && operation.host_only) continue;
    sample.seconds += seconds;
    sample.lost_seconds += to_seconds(watch.lost(stage));
  }
  return sample;
}

// `possible_rounds` is what the budget gives at this pace. Short of the least rounds, only the fastest few
// contenders stay. Short of a good number, those go whose every sample is well behind the leader's median.
void drop_losers(std::vector<std::size_t>& order, const std::vector<std::vector<Sample>>& samples,
                 std::size_t first_contender, double possible_rounds) {
  constexpr std::size_t finalists = 3;
  constexpr double clear_loss = 1.25;
  const auto times_of = [&](std::size_t arm) {
    std::vector<double> times;
    times.reserve(samples[arm].size());
    for (const auto& sample : samples[arm]) times.push_back(sample.seconds);
    return times;
  };
  auto field = order;
  std::erase_if(field, [&](std::size_t arm) { return arm < first_contender; });
  if (field.size() <= finalists || possible_rounds >= good_rounds) return;
  std::ranges::sort(field, {}, [&](std::size_t arm) { return median(times_of(arm)); });
  const double lead = median(times_of(field.front()));
  const bool judged = samples[field.front()].size() >= least_rounds;
  for (const auto arm : std::span(field).subspan(finalists)) {
    if (possible_rounds < least_rounds || (judged && std::ranges::min(times_of(arm)) > clear_loss * lead))
      std::erase(order, arm);
  }
}

}  // namespace

bool Sample::interrupted() const {
  constexpr double negligible_fraction = 0.02;
  return lost_seconds > negligible_fraction * seconds;
}

Sample time_runs(Operation& operation, std::size_t runs, Clock& clock) {
  return time_work(operation, operation.stages, clock, [&](Stopwatch& watch) {
    for (std::size_t run = 0; run < runs; ++run) operation.run(watch);
  });
}

Sampler::Sampler(std::span<Operation> operations, Clock& clock, std::uint64_t seed, SamplerHooks hooks)
    : operations_(operations),
      arms_(operations.size()),
      clock_(clock),
      random_(seed),
      hooks_(std::move(hooks)) {}

// Finds out how the arm has to be sampled, and returns the time of its last run. That run is left prepared.
double Sampler::warm_up(std::size_t index) {
  throw_if_interrupted();
  Operation& operation = operations_[index];
  Arm& arm = arms_[index];
  const auto time_of = [&](std::size_t runs) {
    operation.prepare();
    arm.warm_ups += runs;
    return time_runs(operation, runs, clock_).seconds;
  };
  // A first run pays for cold code, which only matters if it is short.
  double seconds = time_of(1);
  if (seconds < 2 * brief_seconds) seconds = std::min(seconds, time_of(1));
  arm.brief = seconds < brief_seconds;
  if (seconds < tiny_seconds && !operation.repeatable) {
    arm.repeats =
        static_cast<std::size_t>(std::clamp(std::ceil(tiny_seconds / std::max(seconds, 1e-9)), 2.0, 16.0));
  } else if (operation.repeatable && seconds < steady_seconds) {
    constexpr std::size_t most_repeats = std::size_t{1} << 16;
    do {
      arm.repeats *= 2;
    } while (arm.repeats < most_repeats &&
             std::min(time_of(arm.repeats), time_of(arm.repeats)) < steady_seconds);
  }
  last_arm_ = index;
  return seconds;
}

Sample Sampler::take(std::size_t index, Ranks& ranks, bool observed) {
  Operation& operation = operations_[index];
  const Arm& arm = arms_[index];
  if (arm.brief && last_arm_ != index) clock_.spin(settling_time);
  last_arm_ = index;

  const std::size_t spans = operation.repeatable ? 1 : arm.repeats;
  const std::size_t runs = operation.repeatable ? arm.repeats : 1;
  const auto run_once = [&](const auto& run) {
    if (std::exchange(observed, false)) return hooks_.observe_once(index, run);
    run();
  };
  if (arm.brief || operation.repeatable) {
    operation.prepare();
    run_once([&] { time_runs(operation, runs, clock_); });
  }
  Sample sample;
  for (std::size_t span = 0; span < spans; ++span) {
    if (!operation.repeatable) operation.prepare();
    run_once([&] {
      if (span == 0) ranks.barrier();
      add_per_run(sample, time_runs(operation, runs, clock_), arm.repeats * operation.batch);
    });
  }
  hooks_.after_run();
  if (!(sample.seconds > 0))
    throw Failure("the clock did not move during a sample", {"check the host's clock source"});
  return sample;
}

void Sampler::finish(std::size_t arm, Sample& sample) {
  Operation& operation = operations_[arm];
  operation.report(sample.figures);
  sample.verified_bytes = operation.verify();
  if (operation.free_buffers && std::ranges::count(operation.stages, Stage::destination) != 0) {
    const auto free_buffers = [&](Stopwatch& watch) {
      operation.free_buffers();
      watch.lap(Stage::destination);
    };
    add_per_run(sample, time_work(operation, std::array{Stage::destination}, clock_, free_buffers),
                operation.batch);
  }
  operation.release();
}

// A run that outlasts the scheduler's time slice is interrupted however often it is taken. So an arm may set
// aside only a few more samples than it has had undisturbed ones.
Sample Sampler::take_undisturbed(std::size_t index, Ranks& ranks, bool observed) {
  constexpr std::size_t most_retakes = 2;
  Arm& arm = arms_[index];
  for (std::size_t retakes = 0;; ++retakes) {
    Sample sample = take(index, ranks, observed && retakes == 0);
    finish(index, sample);
    const bool undisturbed = ranks.least(sample.interrupted() ? 0 : 1) != 0;
    if (undisturbed) ++arm.undisturbed;
    if (undisturbed || retakes == most_retakes || arm.set_aside >= arm.undisturbed + most_retakes)
      return sample;
    ++arm.set_aside;
  }
}

double Sampler::warm_up_and_check(std::size_t arm) {
  const double seconds = warm_up(arm);
  Sample unused;
  finish(arm, unused);
  return seconds;
}

// The first arm pays for the first touch of the buffers that all share. If its run is long and time is short,
// the others go without, unless they have threads or a runtime that may start slowly. A rank is no sole
// worker either, which keeps every rank at the same barriers in take_first().
void Sampler::warm_up_all(Nanoseconds round_budget) {
  const auto start = clock_.now();
  const bool is_long = warm_up_and_check(0) > long_seconds;
  const auto first_end = clock_.now();
  if (is_long && (first_end - start) * arms_.size() > round_budget &&
      std::ranges::all_of(operations_, &Operation::sole_worker))
    return;
  for (std::size_t arm = 1; arm < arms_.size(); ++arm) warm_up_and_check(arm);
  if (arms_.size() > 1) hooks_.pace((clock_.now() - first_end) / (arms_.size() - 1));
}

// An arm that went without a warm-up gets it after all if its run turns out to be short.
Sample Sampler::take_first(std::size_t arm, Ranks& ranks) {
  if (arms_[arm].warm_ups == 0) {
    if (Sample sample = take_undisturbed(arm, ranks, true); sample.seconds > long_seconds) return sample;
    warm_up_and_check(arm);
  }
  return take_undisturbed(arm, ranks, true);
}

std::vector<std::vector<Sample>> Sampler::rounds(Nanoseconds budget, const RoundLimits& limits,
                                                 Ranks& ranks) {
  const auto start = clock_.now();
  warm_up_all(budget / (limits.least + 1));

  auto order = first_numbers(arms_.size());
  std::vector<std::vector<Sample>> samples(arms_.size());
  for (std::size_t round = 1;; ++round) {
    const auto round_start = clock_.now();
    shuffle_arms(order, random_);
    for (const auto arm : order) {
      if (round <= limits.least) throw_if_interrupted();
      samples[arm].push_back(round == 1 ? take_first(arm, ranks) : take_undisturbed(arm, ranks, false));
      const double spent = ratio_of((clock_.now() - start).count(), budget.count());
      hooks_.progress(
          std::max(std::min(spent, ratio_of(round - 1, limits.least)), ratio_of(round - 1, limits.most)));
    }
    const auto now = clock_.now();
    const double rounds_left = ratio_of((budget - (now - start)).count(), (now - round_start).count());
    if (round == 1) hooks_.pace((now - round_start) / order.size());
    // Ranks would have to agree on who has lost.
    if (ranks.size() == 1) {
      const double possible_rounds = static_cast<double>(round) + rounds_left;
      if (limits.first_contender) drop_losers(order, samples, *limits.first_contender, possible_rounds);
      if (round == loser_rounds && possible_rounds < least_rounds)
        for (const auto arm : limits.losers) std::erase(order, arm);
    }
    if (round < limits.least) continue;
    // Rank 0 decides, by whether another round would fit.
    const bool enough = round >= limits.most || rounds_left < 1 || pending_signal() != 0;
    if (ranks.exchange(enough ? "stop" : "").front() == "stop") return samples;
  }
}

std::size_t Sampler::race(Nanoseconds budget) {
  const auto start = clock_.now();
  Ranks alone;
  auto field = first_numbers(arms_.size());
  std::vector<std::vector<double>> times(arms_.size());
  const auto time_of = [&](std::size_t arm) { return median(times[arm]); };
  const auto sample = [&](std::size_t arm) {
    throw_if_interrupted();
    times[arm].push_back(take(arm, alone).seconds);
    operations_[arm].release();
  };

  // A long warm-up is as good as a sample, and saves a round that the budget may not have.
  shuffle_arms(field, random_);
  for (const auto arm : field) {
    const double seconds = warm_up(arm);
    operations_[arm].release();
    if (arms_[arm].brief || operations_[arm].repeatable) {
      sample(arm);
    } else {
      times[arm].push_back(seconds);
    }
  }

  constexpr double close_ratio = 1.15;
  constexpr double tie_ratio = 1.02;
  constexpr int heats = 4;
  constexpr std::size_t enough_samples = 12;
  for (int heat = 1; heat <= heats && field.size() > 1; ++heat) {
    for (auto round_time = Nanoseconds{}; times[field[0]].size() < enough_samples * heat;) {
      const auto round_start = clock_.now();
      if (round_start - start + round_time > budget * heat / heats) break;
      shuffle_arms(field, random_);
      for (const auto arm : field) sample(arm);
      round_time = clock_.now() - round_start;
    }
    std::ranges::stable_sort(field, {}, time_of);
    // Arm 0 stays in for as long as it is close, so that it is never dropped for an unlucky sample.
    const bool close = std::ranges::count(field, 0) != 0 && time_of(0) < close_ratio * time_of(field[0]);
    field.resize((field.size() + 1) / 2);
    if (close && std::ranges::count(field, 0) == 0) field.push_back(0);
  }
  const bool tie = std::ranges::count(field, 0) != 0 && time_of(0) < tie_ratio * time_of(field[0]);
  return tie ? 0 : field[0];
}

}  // namespace readbench
