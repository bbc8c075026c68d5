// The ways to put a mesh's parts together.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "readback/pass.hpp"
#include "readback/strategy.hpp"
#include "readbench/join.hpp"

namespace readbench {

// Where plain row-major parts lie in the joined tensor. Copies are left out, and the other parts are counted
// in the mesh's row-major order.
class MeshParts {
 public:
  MeshParts(const Workload& workload, std::size_t part_bytes);

  [[nodiscard]] std::size_t count() const { return starts_.size(); }
  [[nodiscard]] std::size_t part_bytes() const { return part_bytes_; }
  [[nodiscard]] std::size_t element_bytes() const { return strides_.back(); }
  [[nodiscard]] const std::vector<std::size_t>& part_shape() const { return shape_; }

  // In the joined tensor, in bytes: where a part starts, and the step along each dimension.
  [[nodiscard]] std::size_t start(std::size_t part) const { return starts_[part]; }
  [[nodiscard]] const std::vector<std::size_t>& strides() const { return strides_; }

  // Copies a part to its place, or back from there, with a memcpy for each piece that stays together.
  void place(std::byte* joined, std::size_t part, std::span<const std::byte> bytes) const;
  void extract(std::span<std::byte> bytes, std::size_t part, const std::byte* joined) const;

 private:
  template <class Copy>
  void for_each_piece(std::size_t part, Copy copy) const;

  std::size_t part_bytes_;
  std::vector<std::size_t> shape_;
  std::vector<std::size_t> strides_;
  std::vector<std::size_t> starts_;
  std::size_t last_joined_dim_ = 0;
};

// The devices whose parts are joined, in that order.
std::vector<std::size_t> joined_devices(const Mesh& mesh);

// readbench::join for a workload, or join_raw where no value changes.
class LibraryJoin {
 public:
  // The parts are as the devices send them if `padded`, and else plain row-major.
  LibraryJoin(const Workload& workload, bool padded, HostType to);

  // `parts` leaves out the copies. Returns how many threads it used.
  std::size_t run(std::byte* joined, PassInputs parts, std::size_t threads) const;

 private:
  Layout layout_;
  MeshLayout mesh_;
  Dtype dtype_;
  HostType to_;
};

// A pass that calls MeshParts::place for each part.
Pass join_by_runs(const MeshParts& parts, std::optional<Dest> dest);

// readbench::join of what the read delivered, into a pooled buffer. Without a mesh it only decodes.
Pass join_by_library(const Workload& workload, const ReadSteps& steps);

}  // namespace readbench
