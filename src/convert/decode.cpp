// Cuts a chunk into blocks for the kernels, and chooses how each block's output reaches memory.
#include <algorithm>
#include <cstring>
#include <utility>

#include "convert/conversion.hpp"
#include "convert/cut_page.hpp"
#include "convert/line_streams.hpp"
#include "convert/plain_rows.hpp"
#include "kernels/cache.hpp"
#include "kernels/strip_kernels.hpp"

namespace readbench {
namespace {

class TileDecoder {
 public:
  explicit TileDecoder(const Conversion& conversion)
      : c_(conversion),
        loops_(c_.kernels->decode(c_.device, c_.host)),
        block_columns_(run_bytes / bytes_of(1, c_.host)),
        span_stride_(c_.page.stride * (c_.page.faces_across == 1 ? 2 : 1)),
        band_stride_(c_.page.stride * c_.geometry.pages_across),
        ahead_(2 * block_columns_ / span_values * span_stride_) {}

  // The tiles of one row lie side by side, and each row of tiles follows the last.
  void decode(std::byte* to, const std::byte* from, std::size_t rows, std::size_t columns) {
    const std::size_t row_bytes = bytes_of(columns, c_.host);
    const bool whole_lines = past_line(to) == 0 && c_.host_pitch % cache_line == 0;
    const bool whole_spans = whole_lines && columns % span_values == 0;
    if (row_bytes == c_.host_pitch && row_bytes < run_bytes && !whole_spans) {
      return decode_narrow(to, from, rows, columns);
    }
    for (std::size_t y = 0; y < rows; y += c_.page.rows, from += band_stride_) {
      const Band band{from, std::min(c_.page.rows, rows - y), columns};
      if (c_.streams_to_host && !whole_lines && row_bytes >= run_bytes) {
        decode_skewed(to + y * c_.host_pitch, band);
      } else {
        decode_direct(to + y * c_.host_pitch, band, c_.streams_to_host && whole_lines);
      }
    }
  }

 private:
  // Of each output row in a block. Zen 3 streams shorter runs at half the speed where rows lie whole pages
  // apart.
  static constexpr std::size_t run_bytes = 512;
  static constexpr std::size_t stage_pitch = cache_line + run_bytes;

  // Some neighbouring tiles of one row, and their useful values.
  struct Band {
    const std::byte* from;
    std::size_t rows;
    std::size_t columns;
  };

  [[nodiscard]] Band part_of(const Band& band, std::size_t x, std::size_t most) const {
    return {band.from + x / span_values * span_stride_, band.rows, std::min(most, band.columns - x)};
  }

  [[nodiscard]] DecodeBlock block(std::byte* to, std::size_t to_pitch, const Band& band) const {
    const bool one_face = band.columns <= group_values;
    const bool sparse = one_face || band.rows < c_.page.rows;
    DecodeBlock b{.to = to,
                  .to_pitch = to_pitch,
                  .from = band.from,
                  .page = c_.page,
                  .rows = band.rows,
                  .spans = divide_up(band.columns, span_values),
                  .span_stride = span_stride_,
                  .prefetch_distance = ahead_,
                  .prefetch_step = sparse ? 0 : span_stride_ / band.rows};
    if (one_face) return b;
    if (c_.page.faces_across == 1) {
      b.right_exponent = b.right_values = c_.page.stride;
    } else {
      pair_with(b, c_.page.group(0, 1));
    }
    return b;
  }

  // Makes the right half of each span the group that lies `groups` after its left half.
  void pair_with(DecodeBlock& b, std::size_t groups) const {
    b.right_exponent = groups;
    b.right_values = bytes_of(groups * group_values, c_.device);
  }

  // A last span that is not whole goes by itself, since its right half may not exist.
  void stage(const Band& band) {
    const std::size_t whole = band.columns / span_values * span_values;
    if (whole != 0) loops_.regular(block(staged(0), stage_pitch, part_of(band, 0, whole)));
    if (whole == band.columns) return;
    loops_.regular(
        block(staged(0) + bytes_of(whole, c_.host), stage_pitch, part_of(band, whole, span_values)));
  }

  void decode_direct(std::byte* to, const Band& band, bool streaming) {
    const Band whole = part_of(band, 0, band.columns / span_values * span_values);
    const auto loop = streaming ? loops_.streaming : loops_.regular;
    for (std::size_t x = 0; x < whole.columns; x += block_columns_)
      loop(block(to + bytes_of(x, c_.host), c_.host_pitch, part_of(whole, x, block_columns_)));
    if (whole.columns == band.columns) return;
    const Band rest = part_of(band, whole.columns, span_values);
    stage(rest);
    for (std::size_t y = 0; y < band.rows; ++y)
      std::memcpy(to + c_.host_offset(y, whole.columns), staged(y), bytes_of(rest.columns, c_.host));
  }

  // For rows that start inside a line. The kernel itself streams out all but each row's two ends.
  void decode_skewed(std::byte* to, const Band& band) {
    for (std::size_t x = 0; x < band.columns; x += block_columns_, to += run_bytes) {
      const Band part = part_of(band, x, block_columns_);
      const Piece piece{x == 0, x + part.columns == band.columns};
      if (!piece.first && !piece.last) {
        DecodeBlock b = block(staged(0), stage_pitch, part);
        b.drain = to;
        b.drain_pitch = c_.host_pitch;
        loops_.regular(b);
        continue;
      }
      stage(part);
      for (std::size_t y = 0; y < band.rows; ++y)
        stream_piece(to + y * c_.host_pitch, staged(y), bytes_of(part.columns, c_.host), piece, *c_.kernels);
    }
  }

  // Moves each staged row in whole steps. The next row overwrites the excess.
  template <std::size_t Step>
  void pack_rows(std::byte* to, const std::byte* from, std::size_t rows) const {
    const std::size_t row_bytes = c_.host_pitch;
    for (std::size_t y = 0; y < rows; ++y, to += row_bytes, from += stage_pitch) {
      for (std::size_t at = 0; at < row_bytes; at += Step) std::memcpy(to + at, from + at, Step);
    }
  }

  // Where only the left faces are useful, a span takes a row of the top one and a row of the bottom one.
  void pack(std::byte* to, const Band& band) {
    if (band.columns > group_values) {
      stage(band);
      return pack_rows<cache_line>(to, staged(0), band.rows);
    }
    DecodeBlock b = block(staged(0), stage_pitch, band);
    b.rows = std::min(band.rows, face_side);
    if (band.rows > face_side) pair_with(b, c_.page.group(face_side, 0));
    loops_.regular(b);
    pack_rows<16>(to, staged(0), b.rows);
    pack_rows<16>(to + b.rows * c_.host_pitch, staged(0) + bytes_of(group_values, c_.host),
                  band.rows - b.rows);
  }

  // For short rows with nothing between them, which leave as one stream.
  void decode_narrow(std::byte* to, const std::byte* from, std::size_t rows, std::size_t columns) {
    constexpr std::size_t piece_bytes = 1024;
    alignas(cache_line) std::byte buffer[cache_line + piece_bytes + tile_side * run_bytes + cache_line];
    std::byte* const packed = buffer + cache_line;
    std::size_t written = 0;
    std::size_t waiting = 0;
    for (std::size_t y = 0; y < rows; y += c_.page.rows, from += band_stride_) {
      const Band band{from, std::min(c_.page.rows, rows - y), columns};
      pack(packed + waiting, band);
      waiting += band.rows * c_.host_pitch;
      const bool last = y + band.rows == rows;
      if (waiting < piece_bytes && !last) continue;
      if (c_.streams_to_host) {
        stream_piece(to + written, packed, waiting, {written == 0, last}, *c_.kernels);
      } else {
        std::memcpy(to + written, packed, waiting);
      }
      written += std::exchange(waiting, 0);
    }
  }

  std::byte* staged(std::size_t y) { return stage_ + y * stage_pitch + cache_line; }

  const Conversion& c_;
  BlockLoops<DecodeBlock> loops_;
  std::size_t block_columns_;
  std::size_t span_stride_;  // these three are bytes on the device
  std::size_t band_stride_;
  std::size_t ahead_;
  alignas(cache_line) std::byte stage_[tile_side * stage_pitch];
};

void decode_rows(std::byte* to, const std::byte* from, const PageRun& run, const Conversion& c) {
  const PlainConversion plain{c.host, c.device, *c.kernels, c.streams_to_host};
  if (c.host_pitch == bytes_of(run.columns, c.host) && c.page.stride == bytes_of(run.columns, c.device))
    return convert_values(to, from, run.rows * run.columns, plain);
  for (std::size_t y = 0; y < run.rows; ++y)
    convert_values(to + y * c.host_pitch, from + y * c.page.stride, run.columns, plain);
}

}  // namespace

void decode_part(std::byte* to, const ChunkPart& part, const Conversion& c) {
  if (!part.whole) {
    decode_cut_page(to, part, c);
  } else if (c.geometry.layout.tiled) {
    TileDecoder(c).decode(to, part.bytes.data(), part.run.rows, part.run.columns);
  } else {
    decode_rows(to, part.bytes.data(), part.run, c);
  }
}

void decode_chunk(std::byte* to, std::span<const std::byte> chunk, std::size_t offset, const Conversion& c) {
  if (c.device == c.host) return strip_chunk(to, chunk, offset, c.geometry, strip_rule(c.geometry));
  walk_chunk(chunk, offset, c.geometry, [&](const ChunkPart& part) {
    decode_part(to + c.host_offset(part.run.row, part.run.column), part, c);
  });
  if (c.streams_to_host) store_fence();
}

}  // namespace readbench
