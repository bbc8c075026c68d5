#include "questions/sweep/mode_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <span>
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

bool is_unbeaten(const std::vector<Arm>& arms, const Arm& arm) {
  const Arm& fastest = *std::ranges::min_element(arms, {}, &Arm::frame_seconds);
  return &arm == &fastest || !surely_beats(fastest, arm);
}

// `arms` are in the order of modes_by_labour.
const Arm& simplest_unbeaten(const std::vector<Arm>& arms) {
  return *std::ranges::find_if(arms, [&](const Arm& arm) { return is_unbeaten(arms, arm); });
}

const Arm& arm_in(const std::vector<Arm>& arms, Mode mode) { return *std::ranges::find(arms, mode, mode_of); }

// A mode for each size of one count. One that would last for a single size gives way to a neighbour's that is
// as good, or noise would make two thresholds.
std::vector<Mode> winners_of(std::span<const std::vector<Arm>> row) {
  std::vector<Mode> modes(row.size());
  std::ranges::transform(row, modes.begin(),
                         [](const auto& arms) { return mode_of(simplest_unbeaten(arms)); });
  for (std::size_t i = 1; i + 1 < row.size(); ++i) {
    if (modes[i] == modes[i - 1] || modes[i] == modes[i + 1]) continue;
    for (const Mode neighbour : {modes[i + 1], modes[i - 1]}) {
      if (is_unbeaten(row[i], arm_in(row[i], neighbour))) modes[i] = neighbour;
    }
  }
  return modes;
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

Border border_between(const std::vector<Arm>& below, const std::vector<Arm>& above, const MapCell& low,
                      const MapCell& high) {
  const bool wins_below = surely_beats(arm_in(below, low.mode), arm_in(below, high.mode));
  const bool wins_above = surely_beats(arm_in(above, high.mode), arm_in(above, low.mode));
  return {{low.count, high.bytes, low.mode, high.mode, !wins_above}, low.bytes, wins_below && wins_above};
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
  std::vector<std::vector<Arm>> measured;
  measured.reserve(map.cells.size());
  const double share = cells_portion / static_cast<double>(map.cells.size());
  for (const MapCell& cell : map.cells) {
    const double portion = share / (1 - share * static_cast<double>(measured.size()));
    measured.push_back(measure_cell(read, modes, cell.count, cell.bytes, trials, portion));
    map.arms.insert(map.arms.end(), measured.back().begin(), measured.back().end());
  }
  std::vector<Border> borders;
  std::size_t first = 0;
  for (const auto count : counts) {
    const auto cells =
        std::span(map.cells).subspan(first, std::ranges::count(map.cells, count, &MapCell::count));
    const auto row = std::span(measured).subspan(first, cells.size());
    const auto winners = winners_of(row);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const Arm& winner = arm_in(row[i], winners[i]);
      cells[i].mode = winners[i];
      cells[i].seconds = winner.frame_seconds();
      cells[i].sure = std::ranges::all_of(
          row[i], [&](const Arm& arm) { return &arm == &winner || surely_beats(winner, arm); });
      if (i > 0 && winners[i] != winners[i - 1])
        borders.push_back(border_between(row[i - 1], row[i], cells[i - 1], cells[i]));
    }
    first += cells.size();
  }
  // Sizes that are eight times apart take three steps.
  for (std::size_t i = 0; i < borders.size(); ++i)
    map.crossovers.push_back(narrowed(read, borders[i], trials, ratio_of(1, 3 * (borders.size() - i))));
  return map;
}

}  // namespace readbench
