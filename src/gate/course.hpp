// Where a series stands now, against the best level that it has held.
#pragma once

#include <cstddef>
#include <map>

#include "gate/levels.hpp"
#include "gate/trend.hpp"

namespace readbench {

// Misfits are twice the logarithm of a likelihood ratio. A step fits another run better than its true one by
// the first about once in 20 times, and by the second once in 500.
inline constexpr double near_misfit = 6;
inline constexpr double most_misfit = 12;

struct Course {
  Standing standing = Standing::same;
  double before = 0;
  double after = 0;  // now, or the worst of a spell that has ended
  bool gradual = false;
  // Positions in the series. A drift starts at `first`, and passes the threshold at `last`. A spell that has
  // ended starts at `first`, and is over at `last`.
  std::size_t first = 0;
  std::size_t last = 0;
  std::map<std::size_t, double> misfits;  // of a step: the positions that could be the first after it
};

// `least_change` is the logarithm of a ratio.
Course course_of(const LevelFit& fit, double least_change);

}  // namespace readbench
