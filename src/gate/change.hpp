// The verdict on one figure, from its values in the old and the new runs (docs/gate.md, "Verdicts").
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "base/text.hpp"
#include "gate/figures.hpp"
#include "gate/measured_on.hpp"
#include "gate/noise.hpp"

namespace readbench {

// Worst first.
enum class Change { slower, missing, not_comparable, inconclusive, faster, added, same };
inline constexpr Names<Change, 7> change_names{
    "verdict", {"slower", "missing", "not-comparable", "inconclusive", "faster", "new", "same"}};

constexpr bool fails_gate(Change change) { return change <= Change::not_comparable; }

// Where the noise of a verdict came from.
enum class Basis { none, threshold, repetitions, margin, runs, rounds };
inline constexpr Names<Basis, 6> basis_names{
    "basis", {"none", "threshold", "repetitions", "margin", "runs", "rounds"}};

constexpr bool uses_margin(Basis basis) { return basis >= Basis::margin; }

struct Rules {
  double threshold = 0.05;
  // How far two processes of one build may differ. In 150 comparisons on a noisy virtual Zen 4 they differed
  // by 5.5% at the median, by under 35% in 95% of rows and by 77% at most, and 6 failed. A wider margin would
  // miss a doubling. `scripts/gate-rates.py --only same --trials 150` repeats this.
  double margin = 0.5;
  bool paired = false;  // the nth runs of the two sides are one shuffled round
};

// A figure in one run.
struct RunFigure {
  Estimate median;                                  // of the run's repetitions
  std::array<std::optional<double>, 3> aggregates;  // by Aggregate
  std::uint32_t run = 0;
  const MeasuredOn* setup = nullptr;  // kept by the caller
  bool repeated = false;
  bool ours = false;
  bool busy_host = false;
  bool zero_is_a_time = false;  // as in a program without readbacks; elsewhere it is a broken measurement
};

// The median of a run's repetitions, with the two of them that enclose it with 95% confidence.
RunFigure summarize_repetitions(std::vector<double> repetitions);

// Why a change that the figures show is not believed.
enum class Doubt { none, not_positive, busy_host };

struct Judgement {
  Change verdict = Change::same;
  Basis basis = Basis::none;
  bool settled = true;  // more rounds would not change the verdict
  std::optional<double> before;
  std::optional<double> after;
  std::optional<Estimate> ratio;  // new time over old, so above 1 is worse for rates too
  Doubt doubt = Doubt::none;
};

// Either side may be empty, but not both.
Judgement judge_change(std::span<const RunFigure> before, std::span<const RunFigure> after, Better better,
                       const Rules& rules, Intervals& intervals);

}  // namespace readbench
