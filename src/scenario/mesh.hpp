// The devices that a tensor lies on, and how their parts are joined.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace readbench {

inline constexpr std::size_t max_devices = 1024;

// Every device holds a part of the same shape, and all of them are read, copies too.
struct Mesh {
  std::size_t rows = 1;
  std::size_t columns = 1;

  // The tensor's dimension that each axis is joined along. Empty where the axis holds copies, or is one
  // device long. Both may name one dimension, along which the parts then follow in row-major order.
  std::array<std::optional<std::size_t>, 2> dims;

  bool operator==(const Mesh&) const = default;

  [[nodiscard]] std::size_t devices() const { return rows * columns; }
  [[nodiscard]] std::array<std::size_t, 2> sides() const { return {rows, columns}; }

  // The devices whose parts the joined tensor is made of.
  [[nodiscard]] std::size_t distinct_parts() const { return (dims[0] ? rows : 1) * (dims[1] ? columns : 1); }
};

// Dimensions as people give them: a negative one counts from the last, and an empty one means copies.
using MeshDims = std::array<std::optional<int>, 2>;

// The parsers throw UsageError.

// 4x8, MeshShape([4, 8]), or 8 for 1x8. It has no dims yet.
Mesh parse_mesh(std::string_view text);

// 2,3 or (None, -1). One dimension stands for both axes, as in ttnn's ConcatMeshToTensor.
MeshDims parse_mesh_dims(std::string_view text);

// What most models do: a line of devices cuts the last dimension, and a rectangle the last two.
MeshDims usual_mesh_dims(const Mesh& mesh, std::size_t rank);

// `mesh` with those dims, for a tensor of `rank` dimensions. Throws UsageError for one that it lacks.
Mesh joined_along(Mesh mesh, const MeshDims& dims, std::size_t rank);

// As --mesh-dims takes them: none,3.
std::string mesh_dims_text(const Mesh& mesh);

// For people: joined along dimension 3.
std::string join_phrase(const Mesh& mesh);

}  // namespace readbench
