#include "questions/padding/prediction.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.hpp"
#include "kernels/strip_kernels.hpp"
#include "questions/fit.hpp"

namespace readbench {
namespace {

// Whole units come and go, and the remainder, which decides the padding, stays.
std::size_t scaled(std::size_t size, std::size_t unit, double factor) {
  const std::size_t units = size / unit;
  const double wanted = static_cast<double>(units) * factor;
  return static_cast<std::size_t>(factor < 1 ? std::floor(wanted) : std::ceil(wanted)) * unit + size % unit;
}

// The workload in another shape, on as many shards, with the same gap between rows and as many rows a read.
Workload reshaped(const Workload& workload, std::size_t batches, std::size_t rows, std::size_t columns) {
  const Geometry g = workload.geometry();
  Workload other = workload;
  other.shape = workload.scattered ? std::vector{rows, columns} : std::vector{batches, rows, columns};
  // The last two dimensions stay themselves, and all before them become the first.
  for (auto& dim : other.mesh.dims) {
    if (dim) dim = std::max(*dim + 3, workload.shape.size()) - workload.shape.size();
  }
  if (workload.shard_shape) {
    const std::size_t height = batches * round_up(rows, g.page_rows);
    other.shard_shape->rows = round_up(divide_up(height, g.shards_down), g.page_rows);
    const std::size_t width = workload.shard_shape->columns * g.shards_across + columns - g.layout.columns;
    other.shard_shape->columns =
        round_up(divide_up(width, g.shards_across), g.layout.tiled ? g.page_columns : 1);
  }
  if (workload.pitch != 0)
    other.pitch =
        workload.pitch + columns * g.layout.element_bytes - g.layout.columns * g.layout.element_bytes;
  if (workload.reads > 1)
    other.reads = std::min(divide_up(batches * rows, divide_up(g.height, workload.reads)), max_reads);
  return other;
}

std::vector<Workload> resized(const Workload& workload, std::array<double, 2> factors) {
  const Geometry g = workload.geometry();
  const Layout& layout = g.layout;
  std::vector<Workload> neighbours;
  for (const double factor : factors) {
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
    neighbours.push_back(reshaped(workload, batches, rows, columns));
  }
  return neighbours;
}

}  // namespace

std::vector<Workload> neighbours_of(const Workload& workload) {
  constexpr std::array smaller{0.35, 0.7};
  if (workload.geometry().padded_bytes > 96 * mib) return resized(workload, smaller);
  // The strip changes its stores at one size, and a time from the other side of that says little.
  const auto streams = [](const Workload& of) { return is_large_strip(of.geometry()); };
  auto around = resized(workload, {0.7, 1.4});
  if (streams(around[0]) == streams(around[1])) return around;
  return resized(workload, streams(workload) ? std::array{1.4, 2.0} : smaller);
}

Predictions predict(const std::vector<Case>& cases, ArmRunner& runner, double portion) {
  const Workload workload = cases.front()[axis::workload];
  const auto size_of = [](const Workload& of) { return static_cast<double>(of.geometry().padded_bytes); };
  Predictions predictions{.fitted_on = neighbours_of(workload)};
  std::map<std::string, std::vector<SizePoint>> points;
  for (const auto& neighbour : predictions.fitted_on) {
    std::vector<Case> others;
    for (const auto& measured : cases) {
      const Case other = measured.with(axis::workload, neighbour);
      if (measured.arm != "control" && !runner.context().why_not(other)) others.push_back(other);
    }
    // The second neighbour gets as much time as the first, out of what that one left.
    const double half = points.empty() ? portion / 2 : portion / (2 - portion);
    for (const auto& arm : runner.try_out(others, half, prediction_rounds))
      points[arm.name()].push_back({size_of(neighbour), arm.time()});
  }
  for (const auto& [arm, own] : points) predictions.seconds[arm] = predict_seconds(own, size_of(workload));
  return predictions;
}

}  // namespace readbench
