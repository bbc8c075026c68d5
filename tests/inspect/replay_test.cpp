// The replay against a simulator, which runs seeded random programs with and without the fix.
#include "inspect/replay.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "inspect/idle_time.hpp"

namespace readbench::inspect {
namespace {

constexpr Time us = 1000;
constexpr Time call_time = 4 * us;
constexpr Time launch_delay = 9 * us;
constexpr Time task_delay = 2 * us;
constexpr Time wake_delay = 5 * us;
constexpr Id stream_count = 3;

struct Instruction {
  enum Kind { work, launch, read, wait } kind = work;
  Time length = 0;
  Id stream = 0;
  Id after = no_id;    // another stream, whose work so far it depends on
  bool fixed = false;  // a read that the fix changes
};

std::vector<Instruction> random_program(std::mt19937& random) {
  const auto below = [&](unsigned limit) { return static_cast<Id>(random() % limit); };
  std::vector<Instruction> program;
  // Enough launches of both kinds to show the device's usual delays.
  for (int i = 0; i < 20; ++i) {
    program.insert(program.end(), 2, {Instruction::launch, 50 * us});
    program.push_back({Instruction::work, 200 * us});
  }
  for (int i = 0; i < 40; ++i) {
    const auto kind = static_cast<Instruction::Kind>(below(4));
    program.push_back({kind, (30 + below(500)) * us, below(stream_count),
                       below(3) == 0 ? below(stream_count) : no_id, below(3) != 0});
  }
  program.push_back({Instruction::launch, 50 * us});
  return program;
}

class Simulator {
 public:
  Simulator(const std::vector<Instruction>& program, ReadChange fix) {
    timeline.devices.add({});
    timeline.threads.add({});
    last_call_.fill(no_id);
    for (const auto& instruction : program) {
      if (instruction.kind == Instruction::work) {
        now_ += instruction.length;
      } else if (instruction.kind == Instruction::wait) {
        depend_on(instruction.stream);
        add_call(CallKind::wait, std::max(now_, free_.at(instruction.stream)) + wake_delay);
      } else {
        enqueue(instruction, instruction.kind == Instruction::read && instruction.fixed ? fix : ReadChange{});
      }
    }
  }

  [[nodiscard]] Time end() const { return std::max(now_, std::ranges::max(free_)); }

  Timeline timeline;

 private:
  [[nodiscard]] Id next_call() const { return static_cast<Id>(timeline.calls.size()); }

  void depend_on(Id stream) {
    if (last_call_.at(stream) != no_id) timeline.dependencies.push_back({next_call(), last_call_.at(stream)});
  }

  void add_call(CallKind kind, Time end) {
    timeline.calls.push_back({.time = {now_, end}, .kind = kind, .dependencies_known = true});
    now_ = end;
  }

  void enqueue(const Instruction& instruction, ReadChange change) {
    const auto kept = [&](Time time) {
      return static_cast<Time>(static_cast<double>(time) * change.time_kept);
    };
    auto& free = free_.at(instruction.stream);
    auto start = std::max(now_ + kept(launch_delay), free + kept(task_delay));
    if (instruction.after != no_id) {
      depend_on(instruction.after);
      start = std::max(start, free_.at(instruction.after) + kept(task_delay));
    }
    free = start + kept(instruction.length);
    const auto call = last_call_.at(instruction.stream) = next_call();
    if (instruction.kind == Instruction::launch) {
      timeline.kernels.push_back({.time = {start, free}, .stream = instruction.stream, .call = call});
      return add_call(CallKind::launch, now_ + call_time);
    }
    timeline.readbacks.push_back({.time = {start, free}, .stream = instruction.stream, .call = call});
    add_call(CallKind::blocking_copy, change.unwaited ? now_ + call_time : free + kept(wake_delay));
  }

  Time now_ = 0;
  std::array<Time, stream_count> free_{};
  std::array<Id, stream_count> last_call_{};
};

class Forecasts : public testing::TestWithParam<ReadChange> {};

TEST_P(Forecasts, AreWhatTheFixedProgramWins) {
  std::mt19937 random(1);
  Time won_in_all = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const auto program = random_program(random);
    const Simulator traced(program, {});
    std::vector<ReadChange> changes;
    for (const auto& instruction : program) {
      if (instruction.kind == Instruction::read)
        changes.push_back(instruction.fixed ? GetParam() : ReadChange{});
    }
    const auto graph = graph_of(traced.timeline);
    const auto won = traced.end() - Simulator(program, GetParam()).end();
    ASSERT_NEAR(Replay(graph, changes).gain(), in_seconds(won), 1e-9) << trial;
    won_in_all += won;
  }
  EXPECT_EQ(won_in_all > 0, GetParam().unwaited || GetParam().time_kept < 1);
}

INSTANTIATE_TEST_SUITE_P(Replay, Forecasts,
                         testing::Values(ReadChange{}, ReadChange{.unwaited = true},
                                         ReadChange{.time_kept = 0.25F}, ReadChange{.time_kept = 0}),
                         [](const auto& test) { return std::to_string(test.index); });

// Against a count of every microsecond.
TEST(IdleTime, CountsEachInstantOnce) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Simulator traced(random_program(random), {});
    const auto& timeline = traced.timeline;
    std::vector<bool> idle(traced.end() / us);
    for (const auto& readback : timeline.readbacks) {
      auto from = readback.time.end;
      Time next_kernel = 0;
      for (const auto& kernel : timeline.kernels) {
        const auto [start, end] = kernel.time;
        if (start < readback.time.end) from = std::max(from, end);
        if (start >= readback.time.end && (next_kernel == 0 || start < next_kernel)) next_kernel = start;
      }
      for (; from < next_kernel; from += us) idle[from / us] = true;
    }
    Time found = 0;
    for (const auto& after : idle_after_readbacks(timeline, graph_of(timeline))) found += after.time.length();
    ASSERT_EQ(found, std::count(idle.begin(), idle.end(), true) * us) << trial;
  }
}

}  // namespace
}  // namespace readbench::inspect
