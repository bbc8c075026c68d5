// Plays a trace again with some of its reads changed, and says how much sooner things happen.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "inspect/program_graph.hpp"

namespace readbench::inspect {

// What a fix does to one read.
struct ReadChange {
  float time_kept = 1;  // the share of its transfer that is left
  bool unwaited =
      false;  // the host goes on at once, unless no kernel follows: the last result must still arrive
};

// Seconds, of a typical step.
struct StepForecast {
  std::size_t count = 0;
  double time = 0;
  double gain = 0;
};

// Every other call and all other work takes as long as it did, and so does any delay that the graph does not
// explain. Gains are seconds.
class Replay {
 public:
  // One change for each readback. The graph must outlive the replay.
  Replay(const ProgramGraph& graph, std::span<const ReadChange> changes);

  [[nodiscard]] double gain_on(Id device) const;

  // Devices that work at the same time count once, and those that work one after another add up.
  [[nodiscard]] double gain() const;

  // Medians. Nothing where the process marks no steps.
  [[nodiscard]] std::optional<StepForecast> step_of(Id process) const;

 private:
  [[nodiscard]] double advance_of(const Milestone& milestone) const;

  const ProgramGraph& graph_;
  std::vector<double> advances_;  // how many nanoseconds sooner each node ends
};

}  // namespace readbench::inspect
