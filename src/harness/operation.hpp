// The thing that is timed.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/stopwatch.hpp"
#include "results/step_rows.hpp"

namespace readbench {

// A function that an initializer cannot leave out.
template <class Signature>
struct Required : std::function<Signature> {
  template <class Function>
    requires(!std::is_same_v<Function, Required>)
  Required(Function body) : std::function<Signature>(std::move(body)) {}
};

struct Traffic {
  std::size_t moved_bytes = 0;
  std::size_t useful_bytes = 0;
  bool skips_padding = false;  // the host never reads it, so it is in no rate
};

// Every value that the samples of a case reported, by name.
using FigureSeries = std::map<std::string, std::vector<double>>;

// Only `run` is timed.
struct Operation {
  std::function<void()> prepare = [] {};
  Required<void(Stopwatch&)> run;

  // Returns how many bytes it checked, or throws Failure.
  Required<std::size_t()> verify;

  // Adds the figures of the last run, such as its commands.
  std::function<void(StepRows&)> report = [](StepRows&) {};

  // Makes the case's figures from those of all its samples. Without it, they are the median sample's.
  std::function<StepRows(const FigureSeries&)> summarize;

  // Gives back what `run` acquired.
  std::function<void()> release = [] {};

  // What `run` charges; a stage that it never does is a failure. With none, the whole of `run` is timed.
  std::vector<Stage> stages;

  // The device stage is left out of the time.
  bool host_only = false;

  // `run` may follow itself without `prepare`.
  bool repeatable = false;

  // One `run` does the work this many times, and times are given for one.
  std::size_t batch = 1;

  std::optional<Traffic> traffic;
  bool whole_readback = false;

  // It stands for a Python program, which has allocated and freed much before its first frame.
  bool in_python = false;

  // The card's published rate for these pages, in bytes a second. The user's own rate comes first.
  std::optional<double> link_rate;

  // It is all of a user's read, which takes a round trip at the least.
  bool waits_for_device = false;

  // Kernels that the real device would launch, and that `soft` does without. Each costs it a command.
  std::size_t unseen_launches = 0;

  // Of a mesh. They all work at once, each at that rate, on equal parts of the bytes and the commands.
  std::size_t devices = 1;

  // The harness sets the rest.

  // Frees the buffers of the last run. A program pays for that in every frame, so it is timed, after
  // `verify`, as part of the destination stage.
  std::function<void()> free_buffers;

  // The work stands still whenever the measuring thread does, so the time that it lost can be taken off.
  bool sole_worker = false;
};

}  // namespace readbench
