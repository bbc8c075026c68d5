#include "scenario/read_plan.hpp"

#include <algorithm>
#include <numeric>

namespace readbench {
namespace {

// Adds the extents for rows [top, bottom) of one batch and columns [left, right), which lie in one shard.
void add_pitched(std::vector<Extent>& extents, const Geometry& g, std::size_t top, std::size_t bottom,
                 std::size_t left, std::size_t right) {
  const std::size_t element = g.layout.element_bytes;
  const std::size_t target_pitch = g.layout.columns * element;
  const auto add = [&](std::size_t row, std::size_t column, std::size_t columns, std::size_t count,
                       std::size_t pitch, std::size_t step) {
    extents.push_back({g.offset_of(row, column), row * target_pitch + column * element, columns * element,
                       count, pitch, step});
  };
  if (!g.layout.tiled) return add(top, left, right - left, bottom - top, g.page_stride, target_pitch);

  // A row of a face recurs at a fixed pitch down the tiles, and also across them. Take the way with fewer
  // copies.
  const std::size_t rows = bottom - top;
  const std::size_t whole_tiles = (right - left) / g.page_columns;
  std::size_t column = left;
  if (rows < std::min(rows, g.page_rows) * whole_tiles) {
    for (std::size_t row = top; row < bottom && extents.size() <= max_cores; ++row) {
      for (std::size_t face = left; face < left + g.page_columns; face += face_side)
        add(row, face, face_side, whole_tiles, g.page_stride, g.page_columns * element);
    }
    column += whole_tiles * g.page_columns;
  }
  for (; column < right && extents.size() <= max_cores; column += face_side) {
    for (std::size_t y = 0; y < std::min(rows, g.page_rows); ++y) {
      add(top + y, column, std::min(face_side, right - column), divide_up(rows - y, g.page_rows),
          g.pages_across * g.page_stride, g.page_rows * target_pitch);
    }
  }
}

// Makes `next` further rows of `extent`, if it carries on at the same two pitches.
bool join_rows(Extent& extent, const Extent& next) {
  const std::size_t last = extent.offset + (extent.rows - 1) * extent.pitch;
  const std::size_t last_target = extent.target_offset + (extent.rows - 1) * extent.target_pitch;
  if (next.row_bytes != extent.row_bytes || next.offset < last + extent.row_bytes ||
      next.target_offset < last_target + extent.row_bytes) {
    return false;
  }
  const std::size_t pitch = next.offset - last;
  const std::size_t target_pitch = next.target_offset - last_target;
  const auto agrees = [&](const Extent& part) {
    return part.rows == 1 || (part.pitch == pitch && part.target_pitch == target_pitch);
  };
  if (!agrees(extent) || !agrees(next)) return false;
  extent = {extent.offset, extent.target_offset, extent.row_bytes, extent.rows + next.rows,
            pitch,         target_pitch};
  return true;
}

// The first reads take a row more than the rest, where the rows do not divide.
std::vector<Extent> dense_extents(const Geometry& g, std::size_t reads) {
  std::vector<Extent> extents;
  extents.reserve(reads);
  for (std::size_t i = 0, row = 0, delivered = 0; i < reads; ++i) {
    const std::size_t rows = g.height / reads + (i < g.height % reads ? 1 : 0);
    extents.push_back({row * g.page_stride, delivered, (rows - 1) * g.page_stride + g.page_bytes});
    row += rows;
    delivered += extents.back().row_bytes;
  }
  return extents;
}

// The cores' pages lie in the order of the tensor, where the host puts them, and are shared out evenly.
std::vector<Extent> nd_extents(const Geometry& g, std::size_t cores) {
  std::vector<Extent> extents;
  extents.reserve(cores);
  for (std::size_t i = 0, offset = 0; i < cores; ++i) {
    const std::size_t pages = g.pages() / cores + (i < g.pages() % cores ? 1 : 0);
    extents.push_back({offset, offset, pages * g.page_stride});
    offset += extents.back().row_bytes;
  }
  return extents;
}

// Shards that lie only below each other hold the same bytes in the same places as one tall shard.
Geometry with_stacked_shards_joined(const Geometry& g) {
  Layout layout = g.layout;
  if (g.shards_across == 1) layout.shard_rows = 0;
  return geometry_of(layout);
}

}  // namespace

std::vector<Extent> shard_extents(const Workload& workload) {
  const Geometry g = workload.geometry();
  if (workload.order == Order::dense) return dense_extents(g, workload.reads);
  if (workload.sharding == Sharding::nd) return nd_extents(g, workload.commands());
  std::vector<Extent> extents;
  for (std::size_t down = 0; down < g.shards_down; ++down) {
    for (std::size_t across = 0; across < g.shards_across; ++across) {
      const std::size_t offset = g.shard_offset(down, across);
      extents.push_back({offset, offset, g.shard_bytes(down, across)});
    }
  }
  if (workload.scattered) {
    // A stride with no factor in common with the count visits every block once, far from the one before.
    const std::size_t count = extents.size();
    std::size_t stride = count * 5 / 8;
    while (std::gcd(stride, count) != 1) ++stride;
    for (std::size_t i = 0; i < count; ++i) extents[i].offset = i * stride % count * extents[i].row_bytes;
  }
  return extents;
}

std::vector<Extent> even_extents(std::size_t bytes, std::size_t count) {
  count = std::min(count, bytes);
  // Pieces are cut between cache lines, unless they are too small for that.
  const std::size_t unit = bytes / count >= 64 ? 64 : 1;
  const std::size_t units = bytes / unit;
  std::vector<Extent> extents;
  for (std::size_t i = 0, start = 0; i < count; ++i) {
    const std::size_t size =
        i + 1 == count ? bytes - start : (units / count + (i < units % count ? 1 : 0)) * unit;
    extents.push_back({start, start, size});
    start += size;
  }
  return extents;
}

std::optional<std::vector<Extent>> pitched_extents(const Geometry& geometry) {
  if (geometry.packed()) return std::vector<Extent>{{0, 0, geometry.packed_bytes}};
  const Geometry g = with_stacked_shards_joined(geometry);
  const Layout& layout = g.layout;
  const bool seamless = g.batch_rows == layout.rows;
  const std::size_t all_rows = layout.batches * layout.rows;
  std::vector<Extent> extents;
  for (std::size_t top = 0, bottom = 0; top < all_rows; top = bottom) {
    const std::size_t stacked = top / layout.rows * g.batch_rows + top % layout.rows;
    bottom = std::min(top + layout.shard_rows - stacked % layout.shard_rows,
                      seamless ? all_rows : (top / layout.rows + 1) * layout.rows);
    for (std::size_t left = 0; left < layout.columns; left += layout.shard_columns) {
      add_pitched(extents, g, top, bottom, left, std::min(left + layout.shard_columns, layout.columns));
      if (extents.size() > max_cores) return {};
    }
  }
  // 2D extents come in any order, but those of one row must follow their targets.
  std::ranges::sort(extents, {}, &Extent::target_offset);
  std::vector<Extent> joined;
  for (const auto& extent : extents) {
    if (joined.empty() || !join_rows(joined.back(), extent)) joined.push_back(extent);
  }
  return joined;
}

}  // namespace readbench
