#include "readbench/strip.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/cache.hpp"
#include "kernels/face_offsets.hpp"
#include "kernels/strip_kernels.hpp"
#include "readbench/copy.hpp"

namespace readbench {
namespace {

// Tiles of one row with nothing between them are row-major already.
Faces faces_of(const Geometry& g) {
  if (!g.layout.tiled || (g.page_rows == 1 && g.page_stride == g.page_bytes)) return {};
  const std::size_t face_row = face_side * g.layout.element_bytes;
  const std::size_t face = g.face_rows * face_row;
  if (g.page_columns == face_side) return {g.page_rows, face_row, g.page_stride, 2 * g.page_stride, face};
  return {g.page_rows, face_row, face, g.page_stride, 2 * face};
}

// For a CPU that has none of our instruction sets.
void strip_by_memcpy(const Rectangle& r) {
  using Offsets = FaceOffsets<void>;
  const std::size_t page_rows = std::max<std::size_t>(r.faces.tile_rows, 1);
  for (std::size_t y = 0; y < r.rows; ++y) {
    std::byte* const to = r.to + y * r.to_pitch;
    const std::byte* const from =
        r.from + y / page_rows * r.from_pitch + Offsets::row(r.faces, y % page_rows);
    if (r.faces.tile_rows == 0) {
      std::memcpy(to, from, r.row_bytes);
      continue;
    }
    for (std::size_t x = 0; x < r.row_bytes; x += r.faces.row_bytes)
      std::memcpy(to + x, from + Offsets::column(r.faces, x), std::min(r.faces.row_bytes, r.row_bytes - x));
  }
}

void join_rows_by_memcpy(std::byte* to, const ScatteredRows& rows, const StripTuning& /*tuning*/) {
  for (std::size_t y = 0; y < rows.count; ++y)
    std::memcpy(to + y * rows.bytes, rows.starts != nullptr ? rows.starts[y] : rows.first + y * rows.pitch,
                rows.bytes);
}

void interleave_rows_by_memcpy(std::byte* to, const RowsSideBySide& rows, const StripTuning& /*tuning*/) {
  for (std::size_t y = 0; y < rows.count; ++y) {
    for (std::size_t x = 0; x < rows.across; ++x, to += rows.bytes)
      std::memcpy(to, rows.starts[x] + rows.offset + y * rows.pitch, rows.bytes);
  }
}

constexpr StripKernel baseline_strip{Isa::baseline, strip_by_memcpy, join_rows_by_memcpy,
                                     interleave_rows_by_memcpy};

void strip_cut_tile(const Rectangle& tile, const ChunkPart& part, const Geometry& g) {
  const std::size_t face_row = tile.faces.row_bytes;
  for (std::size_t y = 0; y < tile.rows; ++y) {
    for (std::size_t side = 0, x = 0; x < tile.row_bytes; ++side, x += face_row) {
      const std::size_t at = g.index_in_tile(y, side * face_side) * g.layout.element_bytes;
      const std::size_t first = std::max(at, part.skipped);
      const std::size_t last =
          std::min(at + std::min(face_row, tile.row_bytes - x), part.skipped + part.bytes.size());
      if (first < last)
        std::memcpy(tile.to + y * tile.to_pitch + x + (first - at), tile.from + (first - part.skipped),
                    last - first);
    }
  }
}

// What a chunk holds of a row is a narrower rectangle.
template <class Move>
void strip_with(std::byte* to, std::size_t to_pitch, const ChunkPart& part, const Geometry& g,
                const StripTuning& tuning, Move move) {
  Rectangle r{.to = to,
              .from = part.bytes.data(),
              .rows = part.run.rows,
              .row_bytes = part.run.columns * g.layout.element_bytes,
              .to_pitch = to_pitch,
              .from_pitch = g.pages_across * g.page_stride,
              .faces = faces_of(g),
              .tuning = tuning};
  if (!part.whole) {
    if (r.faces.tile_rows != 0) return strip_cut_tile(r, part, g);
    if (part.skipped >= r.row_bytes) return;
    r.to += part.skipped;
    r.row_bytes = std::min(r.row_bytes - part.skipped, part.bytes.size());
  }
  move(r);
}

template <class Move>
void strip_chunk_with(std::byte* to, std::span<const std::byte> chunk, std::size_t offset, const Geometry& g,
                      const StripTuning& tuning, Move move) {
  const std::size_t element = g.layout.element_bytes;
  const std::size_t pitch = g.layout.columns * element;
  walk_chunk(chunk, offset, g, [&](const ChunkPart& part) {
    strip_with(to + part.run.row * pitch + part.run.column * element, pitch, part, g, tuning, move);
  });
}

#if defined(__x86_64__)
// Zen 4 shifts two halves of a line faster than a whole one.
void strip_on_zen4(const Rectangle& r) {
  const bool wide_tiles = r.faces.tile_rows != 0 && r.row_bytes > line_bytes && r.rows >= face_side;
  const bool skewed = (reinterpret_cast<std::uintptr_t>(r.to) | r.to_pitch | r.row_bytes) % line_bytes != 0;
  (wide_tiles && skewed ? avx2_strip : avx512_strip).run(r);
}
#endif

}  // namespace

std::span<const StripKernel* const> all_strip_kernels() {
#if defined(__x86_64__)
  static constexpr const StripKernel* table[]{&baseline_strip, &avx2_strip, &avx512_strip};
#else
  static constexpr const StripKernel* table[]{&baseline_strip, &neon_strip};
#endif
  return table;
}

StripMethod large_strip_rule([[maybe_unused]] CpuKind kind) {
  const StripKernel& widest = widest_usable(all_strip_kernels());
#if defined(__x86_64__)
  const StripKernel& avx2 = widest_usable(all_strip_kernels().first(2));
  // Only Zen streams well. Zen 3 and Zen 5 fetch a narrow tensor's lines faster by themselves than when told
  // to.
  switch (kind) {
    case CpuKind::zen3:
      return {
          avx2,
          {.streaming = true, .lanes = true, .long_runs = true, .prefetch_narrow = false, .rows_ahead = 512}};
    case CpuKind::zen4: {
      StripKernel mixed = widest;
      if (widest.isa == Isa::avx512_vbmi && avx2.isa == Isa::avx2) mixed.run = strip_on_zen4;
      return {mixed, {.streaming = true, .lanes = true, .rows_ahead = 512}};
    }
    case CpuKind::zen5: return {widest, {.streaming = true, .prefetch_narrow = false, .rows_ahead = 8192}};
    default: return {avx2, {}};
  }
#else
  return {widest, {}};
#endif
}

bool is_large_strip(const Geometry& geometry) { return geometry.packed_bytes >= large_strip_bytes; }

StripMethod strip_rule(bool large) {
  static const StripMethod method = large_strip_rule(cpu_kind());
  if (large) return method;
  return {method.kernel, {.prefetch_narrow = method.tuning.prefetch_narrow}};
}

StripMethod strip_rule(const Geometry& geometry) { return strip_rule(is_large_strip(geometry)); }

void strip_part(std::byte* to, std::size_t to_pitch, const ChunkPart& part, const Geometry& geometry,
                const StripMethod& method) {
  strip_with(to, to_pitch, part, geometry, method.tuning, method.kernel.run);
}

void strip_chunk(std::byte* to, std::span<const std::byte> chunk, std::size_t offset,
                 const Geometry& geometry, const StripMethod& method) {
  if (geometry.packed()) return copy(to + offset, chunk.data(), chunk.size());
  strip_chunk_with(to, chunk, offset, geometry, method.tuning, method.kernel.run);
  if (method.tuning.streaming) store_fence();
}

void copy_pages(std::byte* to, std::span<const std::byte> chunk, std::size_t offset, const Geometry& geometry,
                KernelFunction copy) {
  strip_chunk_with(to, chunk, offset, geometry, {}, [&](const Rectangle& r) {
    for (std::size_t y = 0; y < r.rows; ++y)
      copy(r.to + y * r.to_pitch, r.from + y * r.from_pitch, r.row_bytes);
  });
}

void strip(void* to, const void* from, const Layout& layout, std::size_t offset, std::size_t bytes) {
  const Geometry geometry = geometry_of(layout);
  check_chunk(geometry, offset, bytes);
  strip_chunk(static_cast<std::byte*>(to), {static_cast<const std::byte*>(from), bytes}, offset, geometry,
              strip_rule(geometry));
}

void strip(void* to, const void* from, const Layout& layout) {
  strip(to, from, layout, 0, padded_bytes(layout));
}

}  // namespace readbench
