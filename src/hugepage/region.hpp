// Touched host memory that knows what was asked for, and can tell what the kernel really gave.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "hugepage/mapping.hpp"
#include "hugepage/pool.hpp"

namespace readbench {

// Each figure is empty where /proc does not tell.
struct Backing {
  static constexpr double nearly_all = 0.9;  // of a buffer must be as it was asked for

  std::optional<std::size_t> page_bytes;  // of most of the memory
  std::optional<double> huge_fraction;
  std::optional<int> node;  // that holds most of it
  double node_fraction = 0;
};

// Page sizes are those of the mappings that `memory` lies in. Reads /proc under the address space's lock, so
// never call it while timing.
Backing backing_of(std::span<const std::byte> memory);

// What was asked for, beside what the kernel gave.
struct Placement {
  Pages pages = Pages::small;  // never `automatic`
  int node = 0;
  std::optional<bool> bound;  // empty for memory that a runtime has placed
  Backing backing;
};

class Region {
 public:
  // `automatic` takes the first that can be had of 2m, thp and 4k. It leaves 1 GiB pages to the cards.
  // Throws Unavailable.
  Region(std::size_t bytes, Pages pages, int node);

  [[nodiscard]] std::span<std::byte> bytes() const { return mapping_.bytes().first(size_); }
  [[nodiscard]] Pages pages() const { return pages_; }  // never `automatic`
  [[nodiscard]] int node() const { return node_; }
  [[nodiscard]] bool bound() const { return bound_; }
  [[nodiscard]] Backing backing() const { return backing_of(bytes()); }
  [[nodiscard]] Placement placement() const { return {pages_, node_, bound_, backing()}; }

 private:
  void allocate(Pages pages);

  Mapping mapping_;
  std::size_t size_;
  Pages pages_ = Pages::small;
  int node_;
  bool bound_ = false;
};

}  // namespace readbench
