// Does a run meet its targets? A figure is the median of its repetitions.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "gate/targets.hpp"
#include "results/run.hpp"

namespace readbench {

// Worst first. A stale target is met, and beaten by over 15%.
enum class TargetVerdict { missed, missing, stale, met };
inline constexpr Names<TargetVerdict, 4> target_verdict_names{"verdict",
                                                              {"missed", "missing", "stale", "met"}};

constexpr bool fails_gate(TargetVerdict verdict) { return verdict <= TargetVerdict::missing; }

struct CheckedRow {
  TargetRow target;  // with the names of the cases that it matched
  TargetVerdict verdict = TargetVerdict::missing;
  std::optional<double> value;
  std::string reason;  // why it is missing
  std::string run;     // its file
  std::string host;
};

// A row for each case that each target matches, and then for each target in the run's own column.
std::vector<CheckedRow> check_run(const Run& run, std::span<const TargetRow> targets);

struct CheckedRuns {
  std::size_t runs = 0;
  std::vector<CheckedRow> rows;
  std::vector<std::string> unusable;
  std::vector<std::string> notes;
};

// Rows of targets, or else a run whose figures are the targets, such as a golden.
struct TargetsFile {
  std::vector<TargetRow> rows;
  std::optional<Run> baseline;
  std::string environment;  // of a golden; empty to match it to each run
  double slack = 0;
};

// Each run must meet the targets by itself, since a median over hosts would hide a slow one. Throws
// UsageError for a run that nothing sets a target for.
CheckedRuns check_files(std::span<const std::filesystem::path> files, const TargetsFile& given);

}  // namespace readbench
