// What one thread of each device kernel does. It is written in the part of C that CUDA, HIP, OpenCL C and the
// host's C++ share, and is right for any number of blocks and threads.
#ifdef __OPENCL_VERSION__
#define READBENCH_BODY
#define READBENCH_GLOBAL __global
typedef uchar Word1;
typedef ushort Word2;
typedef uint Word4;
typedef ulong Word8;
typedef uint4 Word16;
#else
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define READBENCH_BODY __device__ inline
#else
#define READBENCH_BODY inline
#endif
#define READBENCH_GLOBAL

namespace readbench {

using std::size_t;
using Word1 = std::uint8_t;
using Word2 = std::uint16_t;
using Word4 = std::uint32_t;
using Word8 = std::uint64_t;
struct alignas(16) Word16 {
  Word4 a, b, c, d;
};
#endif

struct Thread {
  Word8 block;
  Word8 blocks;
  Word8 index;      // in its block
  Word8 per_block;  // a power of two
};

// A Geometry, cut into runs: stretches of one row that lie together both with and without the padding.
struct PackPlan {
  Word8 runs;
  Word8 run_bytes;   // of the longest: a face's row, or a part of a shard's
  Word8 lane_shift;  // two to this power is the number of threads that share a run
  Word8 row_runs;
  Word8 row_bytes;
  Word8 shard_runs;  // in one row of a shard
  Word8 shard_row_bytes;
  Word8 rows;
  Word8 batch_rows;
  Word8 shard_rows;
  Word8 shards_down;
  Word8 shards_across;
  Word8 shard_bytes;
  Word8 last_shard_bytes;  // of each shard in the bottom row
  Word8 pages_across;
  Word8 page_stride;
  Word8 face_rows;         // 0 without tiles
  Word8 tile_rows_shift;   // a tile's rows, as a power of two
  Word8 tile_faces_shift;  // its faces across, likewise
  Word8 unpacks;           // the bytes go from the plain tensor to their padded places
};

// Bytes that lie together at both ends.
struct Piece {
  Word8 from;
  Word8 to;
  Word8 bytes;
};

READBENCH_BODY Word8 lesser(Word8 a, Word8 b) { return a < b ? a : b; }

// A GPU divides in software, and takes several times longer over 64 bits than over 32.
READBENCH_BODY Word8 quotient(Word8 a, Word8 b) {
  return (a | b) >> 32 == 0 ? (Word8)((Word4)a / (Word4)b) : a / b;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `Word` is a type
#define READBENCH_MOVE_WORDS(Word)                           \
  for (Word8 i = lane; i < bytes / sizeof(Word); i += lanes) \
  ((READBENCH_GLOBAL Word*)to)[i] = ((READBENCH_GLOBAL const Word*)from)[i]
// NOLINTEND(bugprone-macro-parentheses)

// One lane's share of the bytes: the widest words that both ends are aligned for, and then single bytes.
// Neighbouring lanes take neighbouring words, so a GPU coalesces them, and a CPU's one lane is a plain loop.
READBENCH_BODY void move_bytes(Word8 lane, Word8 lanes, READBENCH_GLOBAL Word1* to,
                               READBENCH_GLOBAL const Word1* from, Word8 bytes) {
  const Word8 ends = (Word8)(size_t)to | (Word8)(size_t)from | 16;
  const Word8 word = ends & (~ends + 1);
  switch (word) {
    case 16: READBENCH_MOVE_WORDS(Word16); break;
    case 8: READBENCH_MOVE_WORDS(Word8); break;
    case 4: READBENCH_MOVE_WORDS(Word4); break;
    case 2: READBENCH_MOVE_WORDS(Word2); break;
    default: READBENCH_MOVE_WORDS(Word1);
  }
  for (Word8 at = (bytes & ~(word - 1)) + lane; at < bytes; at += lanes) to[at] = from[at];
}

// Where a run lies with the padding (Geometry::offset_of, in four divisions), and without it.
READBENCH_BODY struct Piece run_at(struct PackPlan plan, Word8 run) {
  const Word8 row = quotient(run, plan.row_runs);
  const Word8 stacked = row + quotient(row, plan.rows) * (plan.batch_rows - plan.rows);
  const Word8 down = quotient(stacked, plan.shard_rows);
  const Word8 across = quotient(run - row * plan.row_runs, plan.shard_runs);
  const Word8 y = stacked - down * plan.shard_rows;
  const Word8 x = run - row * plan.row_runs - across * plan.shard_runs;
  const Word8 left = across * plan.shard_row_bytes + x * plan.run_bytes;

  struct Piece piece;
  piece.to = row * plan.row_bytes + left;
  piece.bytes =
      lesser(plan.run_bytes, lesser(plan.shard_row_bytes - x * plan.run_bytes, plan.row_bytes - left));
  piece.from = down * plan.shards_across * plan.shard_bytes +
               across * (down + 1 == plan.shards_down ? plan.last_shard_bytes : plan.shard_bytes);
  if (plan.face_rows == 0) {
    piece.from += y * plan.page_stride + x * plan.run_bytes;
    return piece;
  }
  const Word8 tile_y = y >> plan.tile_rows_shift;
  const Word8 tile_x = x >> plan.tile_faces_shift;
  const Word8 in_tile = y - (tile_y << plan.tile_rows_shift);
  const Word8 face = (in_tile / 16 << plan.tile_faces_shift) + x - (tile_x << plan.tile_faces_shift);
  piece.from += (tile_y * plan.pages_across + tile_x) * plan.page_stride +
                (face * plan.face_rows + in_tile % 16) * plan.run_bytes;
  return piece;
}

// A block takes neighbouring runs, and touches no padding.
READBENCH_BODY void pack_body(struct Thread thread, READBENCH_GLOBAL Word1* to,
                              READBENCH_GLOBAL const Word1* from, struct PackPlan plan) {
  const Word8 lanes = thread.per_block == 1 ? 1 : lesser(thread.per_block, (Word8)1 << plan.lane_shift);
  const Word8 share = quotient(plan.runs + thread.blocks - 1, thread.blocks);
  const Word8 end = lesser(plan.runs, (thread.block + 1) * share);
  const Word8 runs_at_once = quotient(thread.per_block, lanes);
  for (Word8 run = thread.block * share + quotient(thread.index, lanes); run < end; run += runs_at_once) {
    const struct Piece piece = run_at(plan, run);
    move_bytes(thread.index & (lanes - 1), lanes, to + (plan.unpacks != 0 ? piece.from : piece.to),
               from + (plan.unpacks != 0 ? piece.to : piece.from), piece.bytes);
  }
}

// A block moves a piece at a time.
READBENCH_BODY void gather_body(struct Thread thread, READBENCH_GLOBAL Word1* to,
                                READBENCH_GLOBAL const Word1* from,
                                READBENCH_GLOBAL const struct Piece* pieces, Word8 count) {
  for (Word8 next = thread.block; next < count; next += thread.blocks) {
    const struct Piece piece = pieces[next];
    move_bytes(thread.index, thread.per_block, to + piece.to, from + piece.from, piece.bytes);
  }
}

// The state never becomes zero, but no compiler can know that, so every thread takes its steps.
READBENCH_BODY void busy_body(struct Thread thread, READBENCH_GLOBAL Word8* total, Word8 steps) {
  Word8 state = thread.block * thread.per_block + thread.index + 1;
  for (Word8 step = 0; step < steps; ++step) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
  }
  if (state == 0 || (thread.block == 0 && thread.index == 0)) *total += 1;
}

// The kernels readbench_sum_N take N separate arguments, since a runtime handles each one by itself.
// READBENCH_NUMBERS_N(f) applies `f` to the names of all but the first.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): these build declarations
#define READBENCH_TWO(f, name) f(name##0) f(name##1)
#define READBENCH_FOUR(f, name) READBENCH_TWO(f, name##0) READBENCH_TWO(f, name##1)
#define READBENCH_SIXTEEN(f, name) \
  READBENCH_FOUR(f, name##0) READBENCH_FOUR(f, name##1) READBENCH_FOUR(f, name##2) READBENCH_FOUR(f, name##3)
#define READBENCH_NUMBERS_1(f)
#define READBENCH_NUMBERS_2(f) f(a)
#define READBENCH_NUMBERS_4(f) READBENCH_NUMBERS_2(f) READBENCH_TWO(f, b)
#define READBENCH_NUMBERS_8(f) READBENCH_NUMBERS_4(f) READBENCH_FOUR(f, c)
#define READBENCH_NUMBERS_16(f) READBENCH_NUMBERS_8(f) READBENCH_FOUR(f, d) READBENCH_FOUR(f, e)
#define READBENCH_NUMBERS_32(f) READBENCH_NUMBERS_16(f) READBENCH_SIXTEEN(f, g)
#define READBENCH_NUMBERS_64(f) READBENCH_NUMBERS_32(f) READBENCH_SIXTEEN(f, h) READBENCH_SIXTEEN(f, i)
#define READBENCH_PARAMETER(name) , Word8 name
#define READBENCH_TERM(name) + name
#define READBENCH_SUM_KERNEL(count)                                                  \
  READBENCH_KERNEL readbench_sum_##count(                                            \
      READBENCH_GLOBAL Word8* total READBENCH_NUMBERS_##count(READBENCH_PARAMETER)) { \
    *total += 1 READBENCH_NUMBERS_##count(READBENCH_TERM);                           \
  }
#define READBENCH_EACH_SUM(f) f(1) f(2) f(4) f(8) f(16) f(32) f(64)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#ifndef __OPENCL_VERSION__
}  // namespace readbench
#endif
