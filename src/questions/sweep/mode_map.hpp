// The fastest mode for each count and size of pieces, and the sizes at which that changes.
#pragma once

#include <cstddef>
#include <vector>

#include "questions/arm_runner.hpp"

namespace readbench {

struct MapCell {
  std::size_t count = 0;
  std::size_t bytes = 0;       // of one piece
  Mode mode = Mode::per_core;  // one that no other surely beats: a neighbour's, or else the simplest
  double seconds = 0;
  bool sure = false;  // it surely beats all the others
};

struct Crossover {
  std::size_t count = 0;
  std::size_t bytes = 0;
  Mode below = Mode::per_core;
  Mode above = Mode::per_core;
  bool tie_above = false;  // `above` is only simpler, and no faster
};

struct ModeMap {
  std::vector<std::size_t> counts;
  std::vector<std::size_t> sizes;
  std::vector<Mode> left_out;
  std::vector<MapCell> cells;
  std::vector<Crossover> crossovers;  // by count, and then by size

  // Those of the cells. The sizes that narrow a crossover depend on what was measured, so they are not kept.
  std::vector<Arm> arms;
};

// `read` is a case of dispatch/readback. Empty `counts` or `sizes` are the usual ones. It takes the time that
// is left.
ModeMap map_modes(const Case& read, std::vector<std::size_t> counts, std::vector<std::size_t> sizes,
                  const Trials& trials);

}  // namespace readbench
