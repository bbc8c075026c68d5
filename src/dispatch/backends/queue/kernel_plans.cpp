#include "dispatch/backends/queue/kernel_plans.hpp"

#include <bit>

namespace readbench {

PackPlan plan_pack(const Geometry& geometry) {
  const Layout& layout = geometry.layout;
  const std::size_t row_bytes = layout.columns * layout.element_bytes;
  const std::size_t shard_row_bytes = layout.shard_columns * layout.element_bytes;
  // A face's row takes 16 bytes or more, so it never narrows the word.
  const std::size_t word =
      std::size_t{1} << std::countr_zero(row_bytes | shard_row_bytes | geometry.page_stride | sizeof(Word16));
  return {
      .words = geometry.packed_bytes / word,
      .word_bytes = word,
      .row_words = row_bytes / word,
      .shard_words = shard_row_bytes / word,
      .rows = layout.rows,
      .batch_rows = geometry.batch_rows,
      .shard_rows = layout.shard_rows,
      .shards_down = geometry.shards_down,
      .shards_across = geometry.shards_across,
      .shard_bytes = geometry.shard_pages(0) * geometry.page_stride,
      .last_shard_bytes = geometry.shard_pages(geometry.shards_down - 1) * geometry.page_stride,
      .pages_across = geometry.pages_across,
      .page_stride = geometry.page_stride,
      .element_shift = static_cast<Word8>(std::countr_zero(layout.element_bytes)),
      .tiled = layout.tiled ? 1U : 0U,
  };
}

std::vector<Piece> plan_gather(std::span<const Extent> extents) {
  constexpr std::size_t piece_bytes = 4 * threads_per_block * sizeof(Word16);
  std::vector<Piece> pieces;
  for (const Extent& extent : extents) {
    for (std::size_t at = 0; at < extent.row_bytes; at += piece_bytes) {
      pieces.push_back({.from = extent.offset + at,
                        .to = extent.target_offset + at,
                        .bytes = std::min(piece_bytes, extent.row_bytes - at)});
    }
  }
  return pieces;
}

}  // namespace readbench
