#include "scenario/mesh.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"
#include "scenario/shape_text.hpp"

namespace readbench {
namespace {

std::optional<int> parse_mesh_dim(std::string_view text) {
  if (text == "none") return {};
  const bool negative = text.starts_with('-');
  const auto dim = static_cast<int>(parse_count(text.substr(negative ? 1 : 0), 0, max_dimensions));
  return negative ? -dim : dim;
}

}  // namespace

Mesh parse_mesh(std::string_view text) {
  auto sides = parse_shape(text);
  if (sides.size() == 1) sides.insert(sides.begin(), 1);
  if (sides.size() != 2)
    throw UsageError(fmt::format("'{}' is not rows by columns of devices", text), {"for example: 4x8"});
  if (sides[0] > max_devices / sides[1]) {
    throw UsageError(
        fmt::format("a mesh of {} has more than the limit of {} devices", text, format_count(max_devices)));
  }
  return {sides[0], sides[1]};
}

MeshDims parse_mesh_dims(std::string_view text) {
  auto plain = lower(text);
  std::erase_if(plain, [](char c) { return std::string_view("()[] ").find(c) != std::string_view::npos; });
  const auto parts = split(plain, ',');
  const auto refusal = [&] {
    return UsageError(fmt::format("'{}' is not a dimension for each axis of the mesh", text),
                      {"for example: 2,3; or none,3 where the rows hold copies"});
  };
  if (parts.empty() || parts.size() > 2) throw refusal();
  try {
    return {parse_mesh_dim(parts.front()), parse_mesh_dim(parts.back())};
  } catch (const UsageError&) {
    throw refusal();
  }
}

MeshDims usual_mesh_dims(const Mesh& mesh, std::size_t rank) {
  return {mesh.columns > 1 && rank > 1 ? -2 : -1, -1};
}

Mesh joined_along(Mesh mesh, const MeshDims& dims, std::size_t rank) {
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    mesh.dims[axis].reset();
    if (!dims[axis] || mesh.sides()[axis] == 1) continue;
    const int dim = *dims[axis] + (*dims[axis] < 0 ? static_cast<int>(rank) : 0);
    if (dim < 0 || std::cmp_greater_equal(dim, rank)) {
      throw UsageError(fmt::format("a tensor of {} cannot be joined along dimension {}",
                                   counted(rank, "dimension"), *dims[axis]),
                       {fmt::format("give --mesh-dims from 0 to {}, or none", rank - 1)});
    }
    mesh.dims[axis] = dim;
  }
  return mesh;
}

std::string mesh_dims_text(const Mesh& mesh) {
  const auto text = [](const auto& dim) { return dim ? std::to_string(*dim) : "none"; };
  return text(mesh.dims[0]) + "," + text(mesh.dims[1]);
}

std::string join_phrase(const Mesh& mesh) {
  const auto& [down, across] = mesh.dims;
  if (!down && !across) return "each holding a copy";
  if (down && across && down != across)
    return fmt::format("joined along dimensions {} and {}", *down, *across);
  return fmt::format("joined along dimension {}", down ? *down : *across);
}

}  // namespace readbench
