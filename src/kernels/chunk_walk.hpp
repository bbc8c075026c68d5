// Cuts a chunk of what a device sends into the parts that strip, decode and join move.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "kernels/geometry.hpp"

namespace readbench {

// A run of whole pages, or what a chunk holds of one page.
struct ChunkPart {
  PageRun run;
  std::span<const std::byte> bytes;
  std::size_t skipped;  // the bytes of a cut page that come before these
  bool whole;           // the last page's padding may still be missing
};

// Calls `move` with each part that lies in useful pages. `chunk` starts `offset` into what the device sends.
template <class Move>
void walk_chunk(std::span<const std::byte> chunk, std::size_t offset, const Geometry& g, Move move) {
  std::size_t page = offset / g.page_stride;
  std::size_t skipped = offset % g.page_stride;
  const std::size_t whole_end = (offset + chunk.size() + g.page_stride - g.page_bytes) / g.page_stride;
  while (!chunk.empty()) {
    const bool whole = skipped == 0 && page < whole_end;
    const PageRun run = page_run(g, page, whole ? whole_end - page : 1);
    const std::size_t bytes = std::min(run.pages * g.page_stride - skipped, chunk.size());
    if (run.columns != 0 && skipped < g.page_bytes) move(ChunkPart{run, chunk.first(bytes), skipped, whole});
    chunk = chunk.subspan(bytes);
    page += run.pages;
    skipped = 0;
  }
}

}  // namespace readbench
