// decode and encode with every choice open, for the tests and the benchmarks.
#pragma once

#include <span>

#include "convert/tile_kernels.hpp"
#include "kernels/chunk_walk.hpp"

namespace readbench {

// All that follows from a layout and two types. It is worked out once, and serves any number of chunks.
struct Conversion {
  // Takes the best kernels, and streams where the output is too large to stay in the caches. Throws
  // std::invalid_argument for what cannot exist.
  Conversion(const Layout& layout, Type device, Type host);

  Type device;
  Type host;
  Geometry geometry;  // of the device's side
  PageFormat page;
  std::size_t host_pitch;
  const TileKernels* kernels;
  bool streams_to_host;
  bool streams_to_device;

  [[nodiscard]] std::size_t host_offset(std::size_t row, std::size_t column) const {
    return row * host_pitch + bytes_of(column, host);
  }
};

// For types that differ. `to` is the place of the run's first value. It leaves its streaming stores unfenced.
void decode_part(std::byte* to, const ChunkPart& part, const Conversion& conversion);

// The chunk must lie within what the device sends.
void decode_chunk(std::byte* to, std::span<const std::byte> chunk, std::size_t offset,
                  const Conversion& conversion);
void encode_all(std::byte* to, const std::byte* from, const Conversion& conversion);

}  // namespace readbench
