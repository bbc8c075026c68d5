#include "scenario/nd_shards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"

namespace readbench {
namespace {

std::size_t capped_product(std::size_t a, std::size_t b) { return a > max_bytes / b ? max_bytes + 1 : a * b; }

// In pages, with the leading dimensions multiplied together until `rank` are left.
std::vector<std::size_t> in_pages(std::vector<std::size_t> shape, const Geometry& g, std::size_t rank) {
  shape.back() = divide_up(shape.back(), g.page_columns);
  if (shape.size() > 1) shape[shape.size() - 2] = divide_up(shape[shape.size() - 2], g.page_rows);
  while (shape.size() > rank) {
    shape[1] = capped_product(shape[0], shape[1]);
    shape.erase(shape.begin());
  }
  return shape;
}

}  // namespace

void check_nd_shard(const Workload& w) {
  if (w.nd_shard.empty())
    throw UsageError("--shard nd needs the shard", {"for example: --shard-shape 2x2x64x64"});
  if (w.order != Order::tile) return;
  auto nearest = w.nd_shard;
  if (nearest.size() == 1) nearest.insert(nearest.begin(), 1);
  nearest.back() = round_up(nearest.back(), w.tile.columns);
  nearest[nearest.size() - 2] = round_up(nearest[nearest.size() - 2], w.tile.rows);
  if (nearest == w.nd_shard) return;
  throw UsageError(
      fmt::format("shards of {} would split a tile of {}x{}", fmt::join(w.nd_shard, "x"), w.tile.rows,
                  w.tile.columns),
      {fmt::format("the nearest workload that can exist:  --shard-shape {}", fmt::join(nearest, "x"))});
}

NdRead nd_read(const Workload& workload, const Geometry& geometry) {
  const std::size_t rank = std::min(workload.shape.size(), workload.nd_shard.size());
  const auto tensor = in_pages(workload.shape, geometry, rank);
  const auto shard = in_pages(workload.nd_shard, geometry, rank);
  std::size_t shards = 1;
  std::size_t shard_pages = 1;
  for (std::size_t i = 0; i < rank; ++i) {
    shards *= divide_up(tensor[i], shard[i]);
    shard_pages = capped_product(shard_pages, shard[i]);
  }
  const std::size_t cores = std::min(shards, workload.grid.cores());
  return {cores, capped_product(cores * divide_up(shards, cores), shard_pages)};
}

}  // namespace readbench
