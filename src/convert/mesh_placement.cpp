#include "convert/mesh_placement.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

namespace readbench {
namespace {

std::size_t checked_product(std::span<const std::size_t> factors) {
  std::size_t result = 1;
  for (const std::size_t factor : factors) {
    if (__builtin_mul_overflow(result, factor, &result) || result > std::size_t{1} << 56)
      throw std::invalid_argument("the joined tensor would have more than 2^56 elements");
  }
  return result;
}

std::size_t parts_of(const MeshAxis& axis) { return axis.dimension ? axis.devices : 1; }

std::size_t parts_along(const MeshLayout& checked, std::size_t dimension) {
  const auto parts = [&](const MeshAxis& axis) {
    return axis.dimension == static_cast<int>(dimension) ? axis.devices : 1;
  };
  return parts(checked.rows) * parts(checked.columns);
}

std::vector<std::size_t> shape_of_result(const MeshLayout& checked) {
  std::vector<std::size_t> shape = checked.shard_shape;
  for (std::size_t i = 0; i < shape.size(); ++i) shape[i] *= parts_along(checked, i);
  return shape;
}

void check_shard_shape(std::span<const std::size_t> shape, const Layout& layout) {
  const std::size_t leading = shape.size() - std::min<std::size_t>(shape.size(), 2);
  if (shape.back() != layout.columns || (shape.size() > 1 ? shape[leading] : 1) != layout.rows ||
      checked_product(shape.first(leading)) != layout.batches) {
    throw std::invalid_argument(
        "the mesh's shard_shape must end with the layout's rows and columns, and its other dimensions must "
        "multiply to the layout's batches");
  }
}

void check_axis(MeshAxis& axis, int rank) {
  if (!axis.dimension) return;
  const int named = *axis.dimension;
  if (named < -rank || named >= rank) {
    throw std::invalid_argument("the shards cannot be joined along dimension " + std::to_string(named) +
                                ", since theirs are numbered 0 to " + std::to_string(rank - 1));
  }
  axis.dimension = named < 0 ? named + rank : named;
  if (axis.devices == 1) axis.dimension.reset();
}

}  // namespace

std::size_t distinct_shards(const MeshLayout& mesh) {
  const std::size_t devices[]{mesh.rows.devices, mesh.columns.devices};
  if (checked_product(devices) == 0)
    throw std::invalid_argument("each axis of a mesh needs at least one device");
  return parts_of(mesh.rows) * parts_of(mesh.columns);
}

MeshLayout checked_mesh(const Layout& layout, MeshLayout mesh) {
  const std::size_t extents[]{distinct_shards(mesh), layout.batches, layout.rows, layout.columns};
  if (checked_product(extents) == 0) throw std::invalid_argument("no dimension may be zero");
  if (mesh.shard_shape.empty()) mesh.shard_shape = {layout.batches, layout.rows, layout.columns};
  check_shard_shape(mesh.shard_shape, layout);
  for (MeshAxis* axis : {&mesh.rows, &mesh.columns})
    check_axis(*axis, static_cast<int>(mesh.shard_shape.size()));
  return mesh;
}

std::vector<std::size_t> joined_shape(const Layout& layout, const MeshLayout& mesh) {
  return shape_of_result(checked_mesh(layout, mesh));
}

void lengthen_rows(Layout& layout, MeshLayout& mesh) {
  const auto last =
      static_cast<std::size_t>(std::max(mesh.rows.dimension.value_or(0), mesh.columns.dimension.value_or(0)));
  std::vector<std::size_t>& shape = mesh.shard_shape;
  layout = {.element_bytes = layout.element_bytes,
            .rows = checked_product(std::span(shape).first(last)),
            .columns = checked_product(std::span(shape).subspan(last))};
  shape.resize(last + 1);
  shape.back() = layout.columns;
}

MeshPlacement::MeshPlacement(const MeshLayout& checked) {
  const std::span shard(checked.shard_shape);
  const std::vector<std::size_t> result = shape_of_result(checked);
  const std::size_t last = shard.size() - 1;
  shards_across = parts_along(checked, last);
  pitch = result[last];

  std::size_t shard_rows = 1;  // these two are of the dimensions from `i` on
  std::size_t result_rows = 1;
  for (std::size_t i = last; i-- > 0;) {
    shard_rows *= shard[i];
    if (result[i] != shard[i]) gaps_.push_back({shard_rows, (result[i] - shard[i]) * result_rows});
    result_rows *= result[i];
  }

  // From one device's corner to the next one's.
  const auto step_of = [&](const MeshAxis& axis) -> std::size_t {
    if (!axis.dimension) return 0;
    return shard[*axis.dimension] * checked_product(std::span(result).subspan(*axis.dimension + 1));
  };
  const bool one_dimension = checked.rows.dimension == checked.columns.dimension;
  const std::size_t down = step_of(checked.rows) * (one_dimension ? checked.columns.devices : 1);
  const std::size_t across = step_of(checked.columns);
  for (std::size_t y = 0; y < parts_of(checked.rows); ++y) {
    for (std::size_t x = 0; x < parts_of(checked.columns); ++x)
      corners.push_back({y * checked.columns.devices + x, y * down + x * across});
  }
  std::ranges::sort(corners, {}, &Corner::offset);
}

std::size_t MeshPlacement::unbroken_rows() const {
  return gaps_.empty() ? SIZE_MAX : gaps_.front().after_rows;
}

}  // namespace readbench
