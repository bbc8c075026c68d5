// The mesh that ttnn's print of a tensor, of its topology or of its device shows.
#pragma once

#include <optional>
#include <string_view>

#include "scenario/mesh.hpp"

namespace readbench {

struct PrintedMesh {
  std::optional<Mesh> mesh;  // its sides
  std::optional<MeshDims> dims;
  bool sides_assumed = false;  // only the number of parts was printed
};

// `text` is plain_text. Throws UsageError where its tensors are not one tensor's parts.
PrintedMesh read_printed_mesh(std::string_view text);

}  // namespace readbench
