#include "scenario/reshape.hpp"

#include <algorithm>
#include <span>

#include "base/units.hpp"

namespace readbench {

std::optional<Workload> in_larger_pages(const Workload& workload) {
  // Published rates end at the first size. Pages above the second crowd a core's L1.
  constexpr std::size_t full_rate_bytes = 2 * kib;
  constexpr std::size_t most_bytes = 64 * kib;
  const Geometry g = workload.geometry();
  if (workload.order != Order::row || workload.scattered || g.page_bytes >= full_rate_bytes) return {};

  // Reshaped parts still join into the same bytes only where they lie one after another.
  for (const auto& dim : workload.mesh.dims) {
    const auto leading = std::span(workload.shape).first(dim.value_or(0));
    if (std::ranges::any_of(leading, [](std::size_t side) { return side > 1; })) return {};
  }
  if (const auto& [down, across] = workload.mesh.dims; down && across && *down > *across) return {};

  // The first page that is large enough and has no padding; failing that, the largest.
  const std::size_t element = g.layout.element_bytes;
  std::size_t page_bytes = 0;
  for (std::size_t bytes = element; bytes <= most_bytes; bytes += element) {
    if (g.packed_bytes % bytes != 0) continue;
    page_bytes = bytes;
    if (bytes >= full_rate_bytes && bytes % workload.alignment == 0) break;
  }
  if (page_bytes < 2 * g.page_bytes) return {};

  Workload reshaped = workload;
  reshaped.shape = {1, 1, g.packed_bytes / page_bytes, page_bytes / element};
  for (auto& dim : reshaped.mesh.dims) {
    if (dim) dim = 2;
  }
  if (workload.sharded()) {
    reshaped.sharding = Sharding::height;
    reshaped.grid = grid_of(workload.commands());
    reshaped.nd_shard.clear();
    reshaped.shard_shape.reset();
    reshaped.orientation = Orientation::row;
  }
  return reshaped;
}

}  // namespace readbench
