// Where each of a mesh's shards lies in the joined tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "readbench/join.hpp"

namespace readbench {

// One shard's dimensions, and the mesh's axes with their dimensions counted from the first. An axis that
// joins nothing has none. Throws std::invalid_argument for a mesh that cannot exist, or that does not fit the
// layout.
MeshLayout checked_mesh(const Layout& layout, MeshLayout mesh);

// A plain row-major shard has no rows of its own, so it is best seen as rows that are as long as the mesh
// leaves them. This changes the layout and the checked mesh to that view.
void lengthen_rows(Layout& layout, MeshLayout& mesh);

// A shard is a stack of rows, counted through all its batches. All here counts the result's elements.
class MeshPlacement {
 public:
  explicit MeshPlacement(const MeshLayout& checked);

  struct Corner {
    std::size_t shard;
    std::size_t offset;  // of its first element
  };

  // Of the shards that are not copies, in the order of their offsets.
  std::vector<Corner> corners;
  // That many neighbouring corners lie side by side, and fill whole rows of the result.
  std::size_t shards_across = 1;
  std::size_t pitch = 0;

  // A shard's rows lie a pitch apart, but for a gap after each multiple of this many.
  [[nodiscard]] std::size_t unbroken_rows() const;

  // From a shard's corner.
  [[nodiscard]] std::size_t offset_of(std::size_t row, std::size_t column) const {
    for (const Gap& gap : gaps_) column += row / gap.after_rows * gap.rows * pitch;
    return row * pitch + column;
  }

 private:
  // The rows of other shards, for one joined dimension.
  struct Gap {
    std::size_t after_rows;
    std::size_t rows;
  };
  std::vector<Gap> gaps_;  // the innermost dimension's first
};

}  // namespace readbench
