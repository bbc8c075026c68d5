// What is read back: a sharded tensor, or scattered blocks.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "kernels/geometry.hpp"

namespace readbench {

inline constexpr std::size_t max_cores = 65536;
inline constexpr std::size_t max_dimensions = 8;

enum class Dtype { bf16, f16, f32, u8, i8, u16, i16, u32, i32, bf8_b, bf4_b };
inline constexpr Names<Dtype, 11> dtype_names{
    "type", {"bf16", "f16", "f32", "u8", "i8", "u16", "i16", "u32", "i32", "bfloat8_b", "bfloat4_b"}};

enum class Order { tile, row };
inline constexpr Names<Order, 2> order_names{"layout", {"tile", "row"}};

enum class Sharding { height, width, block, interleaved };
inline constexpr Names<Sharding, 4> sharding_names{"sharding", {"height", "width", "block", "interleaved"}};

struct Grid {
  std::size_t x = 8;  // block sharding cuts the columns this many ways
  std::size_t y = 8;

  [[nodiscard]] std::size_t cores() const { return x * y; }
  bool operator==(const Grid&) const = default;
};

struct Workload {
  std::vector<std::size_t> shape;
  Dtype dtype = Dtype::bf16;
  Order order = Order::tile;
  std::size_t alignment = 32;
  Sharding sharding = Sharding::height;
  Grid grid;

  // Blocks: the shape is their count by their bytes, and they lie out of order on the device.
  bool scattered = false;

  bool operator==(const Workload&) const = default;

  // A block format shares exponents between elements, so its tiles can be moved but not stripped.
  [[nodiscard]] bool encoded() const { return dtype == Dtype::bf8_b || dtype == Dtype::bf4_b; }

  // Throws UsageError, with the nearest workload that can exist, for one that cannot.
  [[nodiscard]] Geometry geometry() const;

  [[nodiscard]] std::size_t useful_bytes() const;
};

Workload scattered_blocks(std::size_t count, std::size_t block_bytes);

// Bytes with no shape or padding.
Workload plain_bytes(std::size_t bytes);

// The squarest grid with exactly that many cores.
Grid grid_of(std::size_t cores);

// What the device sends beyond the useful bytes.
struct Waste {
  std::size_t tile_bytes = 0;   // rows and columns added to fill tiles
  std::size_t shard_bytes = 0;  // columns added to make the rightmost shards as wide as the rest
  std::size_t page_bytes = 0;   // alignment after each page
};

Waste waste_of(const Workload& workload);

}  // namespace readbench
