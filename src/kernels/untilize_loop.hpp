// Puts the faces of tiles into row order, a cache line at a time, for any instruction set and any
// shape of tile. A vector is loaded in pieces of `Piece` bytes, none of which leaves a face's row. Beside
// what RowLoops needs, a `Simd` whose vector is wider than a face's row supplies
//   load_pieces<Piece>(from, offsets): the vector of the pieces at from + offsets[0], from + offsets[1] ...
#pragma once

#include "kernels/copy_loop.hpp"
#include "kernels/face_offsets.hpp"
#include "kernels/strip_kernels.hpp"

namespace readbench {

template <class Simd, std::size_t Piece>
class UntilizeLoops {
 public:
  // The rows must be at least a line long. Leaves its streaming stores unfenced.
  static void run(const Rectangle& r) {
    // Lines that a row shares with another rectangle go through the cache, which only a long row can afford.
    const std::size_t least_skewed = r.to_pitch == r.row_bytes ? short_run : long_run;
    const bool long_runs = r.tuning.long_runs || sparse(r);
    if (r.tuning.streaming && Loop::line_aligned(r.to, r.to_pitch | r.row_bytes)) {
      const std::size_t two_tiles = 4 * r.faces.row_bytes;
      bands<true, false>(r, long_runs ? long_run : two_tiles);
    } else if (r.tuning.streaming && r.row_bytes >= least_skewed) {
      bands<true, true>(r, long_runs ? long_run : short_run);
    } else {
      bands<false, false>(r, long_run);
    }
  }

 private:
  using Loop = Loops<Simd>;
  using Vector = typename Simd::Vector;
  using Offsets = FaceOffsets<Simd>;
  static constexpr std::size_t width = sizeof(Vector);
  static constexpr std::size_t per_vector = width / Piece;
  static constexpr std::size_t per_line = line_bytes / Piece;

  // How much of one output row is written in one go. On Zen 4, two tiles at a time are fastest, and stay
  // clear of L1's set conflicts. Zen 3 streams such runs at half the speed where rows lie whole pages apart,
  // and Skylake-SP wants the longer one for regular stores.
  static constexpr std::size_t short_run = 128;
  static constexpr std::size_t long_run = 512;
  static constexpr std::size_t least_ahead = 2048;
  static constexpr std::size_t write_ahead = 2048;
  static constexpr std::size_t low_pairs_ahead = 4;
  static constexpr std::size_t sparse_pairs_ahead = Piece == 16 ? 32 : 16;

  // A block's first row already needs lines from near its end, so short blocks are prefetched this much
  // earlier.
  static constexpr std::size_t short_run_lead = 1024;

  // Only a few lines of each tile are useful, so a short block would be over before its prefetches arrive.
  static bool sparse(const Rectangle& r) {
    return r.rows < r.faces.tile_rows && r.rows * r.faces.row_bytes <= 4 * line_bytes;
  }

  // Where the pieces of up to `Bytes` of an output row lie, from `first` on. Those past the row's end repeat
  // its last.
  template <std::size_t Bytes>
  struct Pieces {
    std::size_t offsets[Bytes / Piece];

    Pieces(const Rectangle& r, std::size_t first, std::size_t bytes = Bytes) {
      const std::size_t last = (r.row_bytes - 1) / Piece * Piece;
      for (std::size_t i = 0; i < bytes / Piece; ++i)
        offsets[i] = Offsets::column(r.faces, Loop::least(first + i * Piece, last));
    }
  };

  [[gnu::always_inline]] static Vector load(const std::byte* from, const std::size_t* offsets) {
    if constexpr (per_vector == 1) {
      return Loop::load(from + *offsets);
    } else {
      return Simd::template load_pieces<Piece>(from, offsets);
    }
  }

  // The tiles that hold one run of each output row.
  struct Block {
    std::byte* to;
    const std::byte* from;  // where the offsets count from
    const std::size_t* offsets;
    std::size_t next_line;   // the offset of a row's second line
    std::size_t bytes;       // of each row, at most
    std::size_t left;        // of each row, from here to its end
    const std::byte* later;  // the tiles to prefetch meanwhile
  };

  // Steps through the rows of a block.
  struct Row {
    std::byte* to;
    const std::byte* from;
    const std::byte* lower;
    std::size_t to_pitch;
    std::size_t face_row;
    std::size_t count;
    std::size_t y = 0;

    Row(const Rectangle& band, std::byte* block_to, const std::byte* block_from)
        : to(block_to),
          from(block_from),
          lower(from + band.faces.lower),
          to_pitch(band.to_pitch),
          face_row(band.faces.row_bytes),
          count(band.rows) {}

    [[nodiscard]] bool exists() const { return y < count; }

    void next() {
      to += to_pitch;
      from = ++y == face_side ? lower : from + face_row;
    }
  };

  // Moves the lines of one output row, in order. If `Skewed`, the first starts `head` bytes into the pieces,
  // and each vector is shifted out of two.
  template <bool Streaming, bool Skewed>
  struct Run {
    std::byte* to;
    const std::byte* from;
    const std::size_t* offsets;
    std::size_t head;
    typename Simd::Shift shift;
    Vector carried{};
    std::size_t next_line = 0;

    [[gnu::always_inline]] Run(std::byte* line, const std::byte* row, const std::size_t* pieces,
                               std::size_t skew)
        : to(line), from(row), offsets(pieces + skew / width * per_vector), head(skew), shift(skew % width) {
      if constexpr (Skewed) {
        carried = load(from, offsets);
        offsets += per_vector;
      }
    }

    // From the row's first whole line in a block.
    [[gnu::always_inline]] static Run of(const Row& row, const Block& block) {
      const std::size_t skew = Skewed ? Loop::bytes_to_line(row.to, line_bytes) : 0;
      Run run(row.to + skew, row.from, block.offsets, skew);
      run.next_line = block.next_line;
      return run;
    }

    [[nodiscard]] std::size_t lines_in(const Block& block) const {
      return Loop::least(block.bytes, block.left - head) / line_bytes;
    }

    [[gnu::always_inline]] void move_line() {
      Vector vectors[line_bytes / width];
#pragma GCC unroll 4
      for (std::size_t i = 0; i < line_bytes / width; ++i) {
        const Vector next = load(from, offsets + i * per_vector);
        vectors[i] = Skewed ? shift(carried, next) : next;
        carried = next;
      }
      if constexpr (!Streaming) Loop::template prefetch_for_write<line_bytes>(to + write_ahead);
      Loop::template emit<Streaming, line_bytes>(to, [&](std::size_t at) { return vectors[at / width]; });
      to += line_bytes;
      // Where a vector is wider than a face's row, a line is whole pairs of faces, so one line's offsets
      // serve all.
      if constexpr (per_vector > 1 && !Skewed) {
        from += next_line;
      } else {
        offsets += per_line;
      }
    }
  };

  // A block in which every row of the tiles is useful and has `Lines`. For each line that it moves it
  // prefetches one, in address order within each of `Lanes` parts. Four gain Zen 3 a tenth, if each has a
  // page to itself.
  template <bool Streaming, bool Skewed, std::size_t Lines, std::size_t Lanes = 1>
  [[gnu::always_inline]] static void full_block(const Rectangle& band, const Block block) {
    constexpr std::size_t lane_bytes = Lines * line_bytes * tile_side / Lanes;
    const std::byte* later = block.later;
    for (Row row(band, block.to, block.from); row.exists(); row.next(), later += Lines / Lanes * line_bytes) {
      auto run = Run<Streaming, Skewed>::of(row, block);
#pragma GCC unroll 8
      for (std::size_t line = 0; line < Lines; ++line) {
        __builtin_prefetch(later + line % Lanes * lane_bytes + line / Lanes * line_bytes);
        run.move_line();
      }
    }
  }

  // Such a block of two tiles, with aligned runs. Its loop has a count that the compiler does not know:
  // unrolled, each load would step through a face, and Zen 4 would take up to twice as long.
  [[gnu::always_inline]] static void short_block(const Rectangle& band, const Block block) {
    const std::byte* later = block.later + short_run_lead;
    for (Row row(band, block.to, block.from); row.exists(); row.next()) {
      auto run = Run<true, false>::of(row, block);
#pragma GCC unroll 1
      for (const std::byte* const end = later + block.bytes; later != end; later += line_bytes) {
        __builtin_prefetch(later);
        run.move_line();
      }
    }
  }

  // The last block of such tiles, which may be narrower and end inside one.
  template <bool Streaming, bool Skewed>
  [[gnu::always_inline]] static void ragged_block(const Rectangle& band, const Block block) {
    const std::size_t pair_row = 2 * band.faces.row_bytes;
    const std::size_t share = (block.bytes + pair_row - 1) & -pair_row;
    const std::byte* later = block.later;
    for (Row row(band, block.to, block.from); row.exists(); row.next(), later += share) {
      for (std::size_t at = 0; at < share; at += line_bytes) __builtin_prefetch(later + at);
      auto run = Run<Streaming, Skewed>::of(row, block);
      for (std::size_t lines = run.lines_in(block); lines != 0; --lines) run.move_line();
    }
  }

  // The useful lines of a low block's tiles, `ahead` further on and in address order.
  [[gnu::always_inline]] static void prefetch_faces(const Rectangle& band, const Block& block,
                                                    std::size_t ahead) {
    const std::size_t first = block.to - band.to;
    for (std::size_t x = first; x < first + block.bytes; x += band.faces.row_bytes) {
      const std::byte* face = band.from + Offsets::column(band.faces, x) + ahead;
      for (std::size_t top = 0; top < band.rows; top += face_side, face += band.faces.lower) {
        const auto start = reinterpret_cast<std::uintptr_t>(face);
        const std::uintptr_t end = start + Loop::least(band.rows - top, face_side) * band.faces.row_bytes;
        for (auto at = start & ~(line_bytes - 1); at < end; at += line_bytes)
          __builtin_prefetch(reinterpret_cast<const void*>(at));
      }
    }
  }

  // A block whose lower rows are padding. It prefetches only the useful lines. If they are sparse, each load
  // does so for a later tile. The loop takes two lines a step, so that a stride prefetcher sees each load go
  // from tile to tile even in float32. Out of a ring, a piece may end in another line than it starts in.
  template <bool Streaming, bool Skewed>
  [[gnu::always_inline]] static void low_block(const Rectangle& band, const Block block) {
    const bool by_loads = sparse(band);
    const std::size_t ahead = (by_loads ? sparse_pairs_ahead : low_pairs_ahead) * band.faces.next_pair;
    if (!by_loads) prefetch_faces(band, block, ahead);
    for (Row row(band, block.to, block.from); row.exists(); row.next()) {
      auto run = Run<Streaming, Skewed>::of(row, block);
#pragma GCC unroll 2
      for (std::size_t lines = run.lines_in(block); lines != 0; --lines) {
        if (by_loads) {
#pragma GCC unroll 4
          for (std::size_t i = 0; i < per_line; ++i)
            Loop::template prefetch<1, Hint::l2>(run.from + run.offsets[i] + ahead + Piece - 1);
          if constexpr (Piece == line_bytes)
            Loop::template prefetch<1, Hint::l2>(run.from + *run.offsets + ahead);
        }
        run.move_line();
      }
    }
  }

  template <bool Streaming, bool Skewed>
  [[gnu::always_inline]] static void move_block(const Rectangle& band, const Block& block) {
    const std::size_t even_bytes = !Skewed || block.left >= block.bytes + line_bytes ? block.bytes : 0;
    const bool whole_pairs = (block.bytes & (2 * band.faces.row_bytes - 1)) == 0;
    if (band.rows < band.faces.tile_rows) {
      low_block<Streaming, Skewed>(band, block);
    } else if (Streaming && !Skewed && !band.tuning.long_runs && whole_pairs) {
      short_block(band, block);
    } else if (even_bytes == long_run && band.tuning.long_runs && band.rows == tile_side) {
      full_block<Streaming, Skewed, long_run / line_bytes, 4>(band, block);
    } else if (even_bytes == long_run) {
      full_block<Streaming, Skewed, long_run / line_bytes>(band, block);
    } else if (even_bytes == short_run) {
      full_block<Streaming, Skewed, short_run / line_bytes>(band, block);
    } else if (!Skewed && even_bytes == line_bytes && band.faces.row_bytes < line_bytes) {
      full_block<Streaming, false, 1>(band, block);
    } else {
      ragged_block<Streaming, Skewed>(band, block);
    }
  }

  // Moves each row of tiles: its whole lines in blocks that hold `run` bytes of each row, and then its ragged
  // ends.
  template <bool Streaming, bool Skewed>
  [[gnu::noinline]] static void bands(const Rectangle& r, std::size_t run) {
    const std::size_t block_bytes = Offsets::column(r.faces, run);
    const std::size_t next_line = Offsets::column(r.faces, line_bytes);
    // A skewed run reaches into the next block, and a block of low tiles is over too soon.
    const std::size_t reach = Loop::least(block_bytes, r.from_pitch) + (Skewed ? 2 * r.faces.next_pair : 0);
    const std::size_t ahead = reach < least_ahead ? least_ahead : reach;

    // All blocks have the first one's offsets, but for a skewed one that would reach past the last useful
    // piece.
    constexpr std::size_t overhang = Skewed ? 2 * line_bytes : 0;
    const std::size_t near_end = r.row_bytes < overhang ? 0 : (r.row_bytes - overhang) / run * run;
    const Pieces<long_run + overhang> usual(r, 0, Loop::least(run, r.row_bytes) + overhang);
    const Pieces<long_run + 2 * overhang> last(r, near_end, Skewed ? r.row_bytes - near_end + overhang : 0);
    const std::size_t last_lines =
        r.row_bytes < 2 * line_bytes ? 0 : ((r.row_bytes - 1) / line_bytes - 1) * line_bytes;
    const Pieces<2 * line_bytes> end(r, last_lines, Streaming && !Skewed ? 0 : 2 * line_bytes);

    Rectangle band = r;
    for (std::size_t y = 0; y < r.rows; y += r.faces.tile_rows, band.from += r.from_pitch) {
      band.to = r.to + y * r.to_pitch;
      band.rows = Loop::least(r.faces.tile_rows, r.rows - y);
      if constexpr (Skewed) prefetch_shared_lines(band);
      for (std::size_t first = 0, at = 0; first + line_bytes <= r.row_bytes;
           first += run, at += block_bytes) {
        const std::size_t left = r.row_bytes - first;
        Block block{.to = band.to + first,
                    .from = band.from + at,
                    .offsets = usual.offsets,
                    .next_line = next_line,
                    .bytes = Loop::least(run, left),
                    .left = left,
                    .later = band.from + at + ahead};
        if (Skewed && first >= near_end) {
          block.from = band.from;
          block.offsets = last.offsets + (first - near_end) / Piece;
        }
        move_block<Streaming, Skewed>(band, block);
      }
      if constexpr (Skewed) seams(band, usual.offsets, end.offsets, r.row_bytes - last_lines);
      if (!Streaming && r.row_bytes % line_bytes != 0) last_line(band, end.offsets);
    }
  }

  // With regular stores, a ragged end is one more line, which overlaps the one before. `end` has both.
  static void last_line(const Rectangle& band, const std::size_t* end) {
    for (Row row(band, band.to + band.row_bytes - line_bytes, band.from); row.exists(); row.next())
      Run<false, true>(row.to, row.from, end, band.row_bytes % line_bytes).move_line();
  }

  [[gnu::always_inline]] static void prefetch_shared_lines(const Rectangle& band) {
    for (std::size_t y = 0; y < band.rows; ++y) {
      std::byte* const row = band.to + y * band.to_pitch;
      const bool apart = band.to_pitch != band.row_bytes;
      if (apart || y == 0) Loop::template prefetch_for_write<1>(row);
      if (apart || y + 1 == band.rows) Loop::template prefetch_for_write<1>(row + band.row_bytes - 1);
    }
  }

  // Moves the parts of lines at both ends of each row. Where one row's end meets the next one's start, they
  // make a whole line, which is streamed. All are staged first, since a load that spans two recent stores
  // stalls. `start` has the pieces of a row's first line, and `end` those of its last two, of which `seam`
  // bytes are useful.
  static void seams(const Rectangle& band, const std::size_t* start, const std::size_t* end,
                    std::size_t seam) {
    // Entry y has the end of row y - 1 before `seam`, and the start of row y after it.
    alignas(line_bytes) std::byte stage[tile_side + 1][3 * line_bytes];
    for (std::size_t y = 0; y < band.rows; ++y) {
      const std::byte* const from = band.from + Offsets::row(band.faces, y);
      Loop::template emit<false, line_bytes>(stage[y] + seam,
                                             [&](std::size_t at) { return load(from, start + at / Piece); });
      Loop::template emit<false, 2 * line_bytes>(
          stage[y + 1], [&](std::size_t at) { return load(from, end + at / Piece); });
    }
    const bool touching = band.to_pitch == band.row_bytes;
    for (std::size_t y = 0; y < band.rows; ++y) {
      std::byte* const row = band.to + y * band.to_pitch;
      if (y == 0 || !touching) __builtin_memcpy(row, stage[y] + seam, Loop::bytes_to_line(row, line_bytes));
      const std::size_t tail = reinterpret_cast<std::uintptr_t>(row + band.row_bytes) % line_bytes;
      if (y + 1 == band.rows || !touching) {
        __builtin_memcpy(row + band.row_bytes - tail, stage[y + 1] + seam - tail, tail);
      } else if (tail != 0) {
        Loop::template move<true, line_bytes>(row + band.row_bytes - tail, stage[y + 1] + seam - tail);
      }
    }
  }
};

}  // namespace readbench
