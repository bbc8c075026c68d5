#include "questions/sweep/mode_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>

#include "base/units.hpp"

namespace readbench {
namespace {

// Of the map's time. Narrowing the crossovers takes the rest.
constexpr double cells_portion = 0.7;

// Unless the user chose both, a cell moves no more than this.
constexpr std::size_t most_cell_bytes = 32 * mib;

// A crossover is narrowed until the sizes on its two sides are this close.
constexpr double narrow_enough = 1.3;

// From the least work for the user to the most.
constexpr std::array modes_by_labour{Mode::per_core, Mode::batched, Mode::batch_api,
                                     Mode::graph,    Mode::gather,  Mode::gather_mapped};

// By more than separate processes usually differ, so that the same cases run alone agree.
bool surely_beats(const Arm& one, const Arm& other) {
  const Estimate lead = frame_speedup(other, one);
  return lead.value > worthwhile_speedup && lead.low > least_speedup;
}

Mode mode_of(const Arm& arm) { return arm.measured[axis::mode]; }

// `arms` are in the order of modes_by_labour.
const Arm& simplest_unbeaten(const std::vector<Arm>& arms) {
  const Arm& fastest = *std::ranges::min_element(arms, {}, &Arm::frame_seconds);
  return *std::ranges::find_if(
      arms, [&](const Arm& arm) { return &arm == &fastest || !surely_beats(fastest, arm); });
}

std::vector<Arm> measure_cell(const Case& read, const std::vector<Mode>& modes, std::size_t count,
                              std::size_t bytes, const Trials& trials, double portion) {
  std::vector<Case> cases;
  cases.reserve(modes.size());
  for (const Mode mode : modes) {
    cases.push_back(read.with(axis::bytes, count * bytes)
                        .with(axis::cores, count)
                        .with(axis::mode, mode)
                        .as(fmt::format("map-{}-{}-{}", bytes, mode_names(mode), count)));
  }
  return trials.measure(cases, portion);
}

// Two neighbouring cells with different winners.
struct Border {
  Crossover crossover;  // its size is that of the cell above
  std::size_t below_bytes = 0;
  bool both_sure = false;  // each mode surely beats the other on its own side
};

std::optional<Border> border_between(const std::vector<Arm>& below, const std::vector<Arm>& above,
                                     const MapCell& low, const MapCell& high) {
  if (low.count != high.count || low.mode == high.mode) return {};
  const auto wins = [](const std::vector<Arm>& arms, Mode one, Mode other) {
    return surely_beats(*std::ranges::find(arms, one, mode_of), *std::ranges::find(arms, other, mode_of));
  };
  const bool wins_below = wins(below, low.mode, high.mode);
  const bool wins_above = wins(above, high.mode, low.mode);
  if (!wins_below && !wins_above) return {};
  return Border{
      {low.count, high.bytes, low.mode, high.mode, !wins_above}, low.bytes, wins_below && wins_above};
}

// To 64 B where that changes little, since people use such sizes.
std::size_t size_between(std::size_t low, std::size_t high) {
  const auto middle =
      static_cast<std::size_t>(std::sqrt(static_cast<double>(low) * static_cast<double>(high)));
  return middle >= 2 * kib ? middle / 64 * 64 : middle;
}

Crossover narrowed(const Case& read, Border border, const Trials& trials, double portion) {
  Crossover& crossover = border.crossover;
  std::vector<Mode> pair;
  std::ranges::copy_if(modes_by_labour, std::back_inserter(pair),
                       [&](Mode mode) { return mode == crossover.below || mode == crossover.above; });
  while (ratio_of(crossover.bytes, border.below_bytes) > narrow_enough &&
         crossover.bytes - border.below_bytes > 2) {
    const std::size_t middle = size_between(border.below_bytes, crossover.bytes);
    if (middle == border.below_bytes) break;
    const auto arms = measure_cell(read, pair, crossover.count, middle, trials, portion);
    // Where one only fades into a tie, the threshold is where it stops being worth its work.
    const Arm& winner =
        border.both_sure ? *std::ranges::min_element(arms, {}, &Arm::frame_seconds) : simplest_unbeaten(arms);
    (mode_of(winner) == crossover.below ? border.below_bytes : crossover.bytes) = middle;
  }
  crossover.bytes = std::max(size_between(border.below_bytes, crossover.bytes), border.below_bytes + 1);
  return crossover;
}

void sort_unique(std::vector<std::size_t>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace

ModeMap map_modes(const Case& read, std::vector<std::size_t> counts, std::vector<std::size_t> sizes,
                  const Trials& trials) {
  const bool all_chosen = !sizes.empty() && !counts.empty();
  if (counts.empty()) counts = {8, 64, 512};
  if (sizes.empty()) sizes = {64, 512, 4 * kib, 32 * kib, 256 * kib, 2 * mib};
  sort_unique(counts);
  sort_unique(sizes);
  ModeMap map{counts, sizes};
  std::vector<Mode> modes;
  for (const Mode mode : modes_by_labour)
    (trials.why_not(read.with(axis::mode, mode)) ? map.left_out : modes).push_back(mode);

  for (const auto count : counts) {
    for (const auto bytes : sizes) {
      if (all_chosen || bytes == sizes.front() || count * bytes <= most_cell_bytes)
        map.cells.push_back({count, bytes});
    }
  }
  std::vector<Border> borders;
  std::vector<Arm> before;
  for (std::size_t i = 0; i < map.cells.size(); ++i) {
    MapCell& cell = map.cells[i];
    const double share = cells_portion / static_cast<double>(map.cells.size());
    auto arms = measure_cell(read, modes, cell.count, cell.bytes, trials,
                             share / (1 - share * static_cast<double>(i)));
    const Arm& winner = simplest_unbeaten(arms);
    cell.mode = mode_of(winner);
    cell.seconds = winner.frame_seconds();
    cell.sure = std::ranges::all_of(
        arms, [&](const Arm& arm) { return &arm == &winner || surely_beats(winner, arm); });
    if (const auto border = i > 0 ? border_between(before, arms, map.cells[i - 1], cell) : std::nullopt)
      borders.push_back(*border);
    map.arms.insert(map.arms.end(), arms.begin(), arms.end());
    before = std::move(arms);
  }
  // Sizes that are eight times apart take three steps.
  for (std::size_t i = 0; i < borders.size(); ++i)
    map.crossovers.push_back(narrowed(read, borders[i], trials, ratio_of(1, 3 * (borders.size() - i))));
  return map;
}

}  // namespace readbench
