// The inside of readbench::strip: a walk cuts a chunk into rectangles, and a kernel moves each one.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/chunk_walk.hpp"
#include "kernels/geometry.hpp"
#include "kernels/kernels.hpp"

namespace readbench {

// What differs between CPUs in how the loops should run. It never changes the result.
struct StripTuning {
  bool streaming = false;         // the caller fences afterwards
  bool lanes = false;             // read far-apart rows and blocks side by side
  bool long_runs = false;         // stream long runs of each output row out of tiles
  bool prefetch_narrow = true;    // or else leave the narrowest tensors to the hardware's prefetchers
  std::size_t rows_ahead = 2048;  // the prefetch distance in rows and blocks, in bytes
};

// Where the rows of a tile's faces lie, in bytes. Faces are counted in pairs, which are one tile of 32
// columns or two of 16, so that the same loops serve every shape.
struct Faces {
  std::size_t tile_rows;  // 0 if row-major
  std::size_t row_bytes;  // of one face
  std::size_t right;      // from the first face of a pair to the second
  std::size_t next_pair;
  std::size_t lower;  // from a face to the one below it in its tile
};

// Useful elements that lie in whole pages of one shard and one batch.
struct Rectangle {
  std::byte* to;
  const std::byte* from;
  std::size_t rows;
  std::size_t row_bytes;
  std::size_t to_pitch;    // between rows
  std::size_t from_pitch;  // between rows of pages
  Faces faces;
  StripTuning tuning;
};

// Rows of at least a cache line, to be put side by side.
struct ScatteredRows {
  const void* const* starts;  // or null, and they lie `pitch` apart from `first` on
  const std::byte* first;
  std::size_t pitch;
  std::size_t count;
  std::size_t bytes;  // of each
};

// The same rows of several tensors, of at least a cache line each. Each row of the output takes one from
// each.
struct RowsSideBySide {
  const std::byte* const* starts;  // of the tensors
  std::size_t across;              // their number
  std::size_t offset;              // of the first row in each
  std::size_t pitch;
  std::size_t count;
  std::size_t bytes;  // of each
};

// All leave their streaming stores unfenced.
struct StripKernel {
  Isa isa;
  void (*run)(const Rectangle&);
  void (*join_rows)(std::byte* to, const ScatteredRows&, const StripTuning&);
  void (*interleave_rows)(std::byte* to, const RowsSideBySide&, const StripTuning&);
};

extern const StripKernel avx2_strip, avx512_strip, neon_strip;

// Those of this build, usable here or not, with the widest last.
std::span<const StripKernel* const> all_strip_kernels();

struct StripMethod {
  StripKernel kernel;
  StripTuning tuning;
};

// A smaller result fits in L2, and is better left there for its reader than streamed.
inline constexpr std::size_t large_strip_bytes = std::size_t{256} << 10;

// strip_rule may give a large tensor other stores than a small one, so the time of one says little of the
// other.
bool is_large_strip(const Geometry& geometry);

// The fixed rule of readbench::strip and readbench::gather, for a large result. It never allocates.
StripMethod large_strip_rule(CpuKind kind);

// That rule on this CPU, for any result.
StripMethod strip_rule(bool large);
StripMethod strip_rule(const Geometry& geometry);

// `to` is the place of the run's first element. It leaves its streaming stores unfenced.
void strip_part(std::byte* to, std::size_t to_pitch, const ChunkPart& part, const Geometry& geometry,
                const StripMethod& method);

// `chunk` starts `offset` into what the device sends, and `to` is the start of the whole tensor.
void strip_chunk(std::byte* to, std::span<const std::byte> chunk, std::size_t offset,
                 const Geometry& geometry, const StripMethod& method);

// For a row-major tensor: the same result from one call of `copy` per page, as upstream's reader gets it.
void copy_pages(std::byte* to, std::span<const std::byte> chunk, std::size_t offset, const Geometry& geometry,
                KernelFunction copy);

}  // namespace readbench
