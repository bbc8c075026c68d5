// Which mode should I use, from which size, and what does one command cost?
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "questions/answer.hpp"
#include "questions/fit.hpp"
#include "questions/sweep/mode_map.hpp"

namespace readbench {

struct SweepOptions {
  Question question;
  std::vector<std::size_t> cores;
  std::vector<std::size_t> shard_bytes;
  bool host_memory_given = false;
  double seconds = 12;
};

// One keeps the workload's bytes, and the other the shard's.
enum class Series { total, shard };
inline constexpr Names<Series, 2> series_names{"series", {"total", "shard"}};

// The points of both series.
struct SweepPlan {
  std::vector<std::size_t> cores;
  std::vector<Mode> modes;
  std::size_t total_bytes = 0;
  std::size_t own_cores = 0;  // the count nearest to the workload's
  std::size_t shard_bytes = 2048;
};

std::string point_name(Series series, Mode mode, std::size_t cores);

enum class Batching { helps, does_not_help, too_noisy };
inline constexpr Names<Batching, 3> batching_names{"outcome", {"helps", "does-not-help", "too-noisy"}};

// Signalling a condition variable is a system call only when somebody sleeps on it.
struct IssueCost {
  double alone_seconds = 0;
  double waking_seconds = 0;
  bool on_one_cpu = false;
};

struct SweepFinding {
  SweepOptions options;
  RunFacts run_facts;
  SweepPlan plan;
  std::vector<Arm> arms;
  std::map<Mode, CostFit> fits;

  // At own_cores, with the device's share. The gain is that of the best mode other than per-core.
  Batching batching = Batching::does_not_help;
  Mode best_mode = Mode::per_core;
  Estimate gain{1, 1, 1};

  std::optional<IssueCost> issue;
  ModeMap map;
};

SweepFinding find_command_cost(const SweepOptions& options, const SweepPlan& plan, std::vector<Arm> arms,
                               RunFacts run_facts);

SweepFinding ask(const SweepOptions& options, RunContext& context, RunLog& log);
Answer answer_of(const SweepFinding& finding);

}  // namespace readbench
