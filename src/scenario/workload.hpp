// What is read back: a tensor in a card's pages, a dense tensor, or scattered blocks.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "base/text.hpp"
#include "kernels/geometry.hpp"
#include "scenario/card.hpp"
#include "scenario/dtype.hpp"
#include "scenario/mesh.hpp"

namespace readbench {

inline constexpr std::size_t max_cores = 65536;
inline constexpr std::size_t max_reads = 1048576;  // of a dense tensor, or blocks
inline constexpr std::size_t max_dimensions = 8;

enum class Order { tile, row, dense };
inline constexpr auto order_aliases = std::to_array<Alias>({{"tiled", "tile"},
                                                            {"tile_layout", "tile"},
                                                            {"row_major", "row"},
                                                            {"row_major_layout", "row"},
                                                            {"strided", "dense"},
                                                            {"contiguous", "dense"}});
inline constexpr Names<Order, 3> order_names{"layout", {"tile", "row", "dense"}, order_aliases};

// `nd` cuts any dimensions, and deals the shards out to the cores in turn.
enum class Sharding { height, width, block, interleaved, nd };
inline constexpr auto sharding_aliases = std::to_array<Alias>({{"height_sharded", "height"},
                                                               {"width_sharded", "width"},
                                                               {"block_sharded", "block"},
                                                               {"nd_sharded", "nd"}});
inline constexpr Names<Sharding, 5> sharding_names{
    "sharding", {"height", "width", "block", "interleaved", "nd"}, sharding_aliases};

// With `column`, a block-sharded tensor's rows run along the grid's x.
enum class Orientation { row, column };
inline constexpr auto orientation_aliases = std::to_array<Alias>(
    {{"row_major", "row"}, {"col_major", "column"}, {"column_major", "column"}, {"col", "column"}});
inline constexpr Names<Orientation, 2> orientation_names{
    "orientation", {"row", "column"}, orientation_aliases};

struct Grid {
  std::size_t x = 8;
  std::size_t y = 8;

  [[nodiscard]] std::size_t cores() const { return x * y; }
  bool operator==(const Grid&) const = default;
};

// Of a shard or a tile, in elements.
struct Sides {
  std::size_t rows = tile_side;
  std::size_t columns = tile_side;

  bool operator==(const Sides&) const = default;
};

// A member that does not apply keeps its default, so that one workload has one name.
struct Workload {
  std::vector<std::size_t> shape;
  Dtype dtype = Dtype::bf16;
  Order order = Order::tile;
  std::size_t alignment = 32;  // of pages
  Sharding sharding = Sharding::height;
  Grid grid;

  // Blocks: the shape is their count by their bytes, and they lie out of order on the device.
  bool scattered = false;

  std::optional<Card> card;  // without one, `soft` follows tt-metal of autumn 2024
  CardMemory memory = CardMemory::dram;
  std::optional<Sides> shard_shape;   // without one, the least that covers the tensor on the grid
  std::vector<std::size_t> nd_shard;  // in its place with `nd`, over the last dimensions
  Orientation orientation = Orientation::row;
  Sides tile;

  // Of a dense tensor. Each read runs from its first row's start to its last row's end.
  std::size_t pitch = 0;  // bytes from row to row; 0 if they touch
  std::size_t reads = 1;

  // All else is of one device's part, but for joined_shape() and the functions named total.
  Mesh mesh;

  bool operator==(const Workload&) const = default;

  [[nodiscard]] bool encoded() const { return is_block_float(dtype); }
  [[nodiscard]] bool sharded() const { return sharding != Sharding::interleaved; }

  // How the device holds it. Throws UsageError, with the nearest workload that can exist, for one that
  // cannot.
  [[nodiscard]] Geometry geometry() const;

  [[nodiscard]] std::size_t useful_bytes() const;
  [[nodiscard]] std::size_t moved_bytes() const;
  [[nodiscard]] std::size_t commands() const;

  // The moved bytes that geometry() lacks: the unused pages in shards of N dimensions. They cross the link,
  // and the host steps over them.
  [[nodiscard]] std::size_t unused_page_bytes() const;

  // Whether what its reads deliver is already the plain row-major tensor.
  [[nodiscard]] bool arrives_packed() const;

  // Later versions of tt-metal copy a sharded read out of the ring a page at a time.
  [[nodiscard]] bool copied_by_page() const { return card && sharded(); }

  // The size of a command's slot. Without a card it follows the pages' alignment.
  [[nodiscard]] std::size_t slot_bytes() const;

  // Empty without a card. `pinned`: written straight into pinned memory.
  [[nodiscard]] std::optional<LinkRate> link_rate(bool pinned = false) const;

  [[nodiscard]] bool on_mesh() const { return mesh.devices() > 1; }
  [[nodiscard]] std::vector<std::size_t> joined_shape() const;

  // Over all devices, those that hold copies too.
  [[nodiscard]] std::size_t total_useful_bytes() const { return useful_bytes() * mesh.devices(); }
  [[nodiscard]] std::size_t total_moved_bytes() const { return moved_bytes() * mesh.devices(); }
  [[nodiscard]] std::size_t total_commands() const { return commands() * mesh.devices(); }

  // Of total_moved_bytes(), with all devices read at once. Empty without a card.
  [[nodiscard]] std::optional<LinkRate> total_link_rate(bool pinned = false) const;
};

Workload scattered_blocks(std::size_t count, std::size_t block_bytes);

Workload dense_tensor(std::vector<std::size_t> shape, Dtype dtype, std::size_t pitch = 0,
                      std::size_t reads = 1);

// Bytes with no shape or padding.
Workload plain_bytes(std::size_t bytes);

// The squarest grid with exactly that many cores.
Grid grid_of(std::size_t cores);

// What the device sends beyond the useful bytes.
struct Waste {
  std::size_t tile_bytes = 0;   // rows and columns added to fill tiles
  std::size_t shard_bytes = 0;  // what is added to make the shards at the edges as large as the rest
  std::size_t page_bytes = 0;   // alignment after each page, or the gaps of a pitch
};

Waste waste_of(const Workload& workload);

}  // namespace readbench
