#include "questions/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/fit.hpp"
#include "base/units.hpp"

namespace readbench {
namespace {

// Whole units come and go, and the remainder, which decides the padding, stays.
std::size_t scaled(std::size_t size, std::size_t unit, double factor) {
  const std::size_t units = size / unit;
  const double wanted = static_cast<double>(units) * factor;
  return static_cast<std::size_t>(factor < 1 ? std::floor(wanted) : std::ceil(wanted)) * unit + size % unit;
}

}  // namespace

std::vector<Workload> neighbours_of(const Workload& workload) {
  const Geometry g = workload.geometry();
  const Layout& layout = g.layout;
  const bool large = g.padded_bytes > 96 * mib;
  std::vector<Workload> neighbours;
  for (const double factor : large ? std::vector{0.35, 0.7} : std::vector{0.7, 1.4}) {
    std::size_t batches = layout.batches;
    std::size_t rows = layout.rows;
    std::size_t columns = layout.columns;
    // Columns go in units that keep every shard's alignment, and leave each core a tile.
    const std::size_t column_unit =
        (layout.tiled ? tile_side : 64) *
        (workload.sharding == Sharding::width ? workload.grid.cores() : g.shards_across);
    if (workload.scattered) {
      columns =
          columns >= 4 ? scaled(columns, columns >= 256 ? 64 : 1, factor) : columns + 1 + neighbours.size();
    } else if (rows >= 4 * g.page_rows && (batches < 4 || rows / g.page_rows > batches)) {
      rows = scaled(rows, g.page_rows, factor);
    } else if (batches >= 4) {
      batches = scaled(batches, 1, factor);
    } else if (columns >= 4 * column_unit) {
      columns = scaled(columns, column_unit, factor);
    } else {
      batches += 1 + neighbours.size();
    }
    neighbours.emplace_back(workload).shape =
        workload.scattered ? std::vector{rows, columns} : std::vector{batches, rows, columns};
  }
  return neighbours;
}

Predictions predict(const std::vector<Case>& cases, Inquiry& inquiry, double share) {
  const Workload workload = cases.front()[axis::workload];
  const auto size_of = [](const Workload& of) { return static_cast<double>(of.geometry().padded_bytes); };
  Predictions predictions{.fitted_on = neighbours_of(workload)};
  std::map<std::string, std::vector<SizePoint>> points;
  for (const auto& neighbour : predictions.fitted_on) {
    std::vector<Case> others;
    for (const auto& measured : cases) {
      const Case other = measured.with(axis::workload, neighbour);
      if (measured.arm != "control" && !inquiry.lab().why_not(other)) others.push_back(other);
    }
    for (const auto& arm : inquiry.scout(others, share / 2))
      points[arm.name()].push_back({size_of(neighbour), arm.time()});
  }
  for (const auto& [arm, own] : points) predictions.seconds[arm] = predict_seconds(own, size_of(workload));
  return predictions;
}

}  // namespace readbench
