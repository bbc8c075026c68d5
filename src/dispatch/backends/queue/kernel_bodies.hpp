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

#include <cstdint>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define READBENCH_BODY __device__ inline
#else
#define READBENCH_BODY inline
#endif
#define READBENCH_GLOBAL

namespace readbench {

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
  Word8 index;  // in its block
  Word8 per_block;
};

// A Geometry, counted in the widest words that never straddle a row, a face or a shard.
struct PackPlan {
  Word8 words;  // in the packed tensor
  Word8 word_bytes;
  Word8 row_words;
  Word8 shard_words;  // in one row of a shard
  Word8 rows;
  Word8 batch_rows;
  Word8 shard_rows;
  Word8 shards_down;
  Word8 shards_across;
  Word8 shard_bytes;
  Word8 last_shard_bytes;  // of each shard in the bottom row
  Word8 pages_across;
  Word8 page_stride;
  Word8 element_shift;
  Word8 tiled;
};

// A run of bytes that one block moves.
struct Piece {
  Word8 from;
  Word8 to;
  Word8 bytes;
};

// A GPU divides in software, and takes several times longer over 64 bits than over 32.
READBENCH_BODY Word8 quotient(Word8 a, Word8 b) {
  return (a | b) >> 32 == 0 ? (Word8)((Word4)a / (Word4)b) : a / b;
}

READBENCH_BODY void move_word(READBENCH_GLOBAL Word1* to, READBENCH_GLOBAL const Word1* from, Word8 bytes) {
  switch (bytes) {
    case 16: *(READBENCH_GLOBAL Word16*)to = *(READBENCH_GLOBAL const Word16*)from; break;
    case 8: *(READBENCH_GLOBAL Word8*)to = *(READBENCH_GLOBAL const Word8*)from; break;
    case 4: *(READBENCH_GLOBAL Word4*)to = *(READBENCH_GLOBAL const Word4*)from; break;
    case 2: *(READBENCH_GLOBAL Word2*)to = *(READBENCH_GLOBAL const Word2*)from; break;
    default: *to = *from;
  }
}

// Geometry::offset_of for a word of the packed tensor, in four divisions.
READBENCH_BODY Word8 padded_offset(struct PackPlan plan, Word8 word) {
  const Word8 row = quotient(word, plan.row_words);
  const Word8 column = word - row * plan.row_words;
  const Word8 stacked = row + quotient(row, plan.rows) * (plan.batch_rows - plan.rows);
  const Word8 down = quotient(stacked, plan.shard_rows);
  const Word8 across = quotient(column, plan.shard_words);
  const Word8 y = stacked - down * plan.shard_rows;
  const Word8 x_bytes = (column - across * plan.shard_words) * plan.word_bytes;
  const Word8 shard = down * plan.shards_across * plan.shard_bytes +
                      across * (down + 1 == plan.shards_down ? plan.last_shard_bytes : plan.shard_bytes);
  if (plan.tiled == 0) return shard + y * plan.page_stride + x_bytes;

  const Word8 x = x_bytes >> plan.element_shift;
  const Word8 face = y / 16 % 2 * 2 + x / 16 % 2;
  const Word8 element = (face * 16 + y % 16) * 16 + x % 16;
  return shard + (y / 32 * plan.pages_across + x / 32) * plan.page_stride + (element << plan.element_shift);
}

// Neighbouring threads write neighbouring words, so the stores coalesce, and no padding is ever read.
READBENCH_BODY void pack_body(struct Thread thread, READBENCH_GLOBAL Word1* to,
                              READBENCH_GLOBAL const Word1* from, struct PackPlan plan) {
  const Word8 stride = thread.blocks * thread.per_block;
  for (Word8 word = thread.block * thread.per_block + thread.index; word < plan.words; word += stride) {
    move_word(to + word * plan.word_bytes, from + padded_offset(plan, word), plan.word_bytes);
  }
}

// A block moves each of its pieces in the widest words that both ends are aligned for, and the rest in bytes.
READBENCH_BODY void gather_body(struct Thread thread, READBENCH_GLOBAL Word1* to,
                                READBENCH_GLOBAL const Word1* from,
                                READBENCH_GLOBAL const struct Piece* pieces, Word8 count) {
  for (Word8 next = thread.block; next < count; next += thread.blocks) {
    const struct Piece piece = pieces[next];
    const Word8 ends = piece.from | piece.to | 16;
    const Word8 word = ends & (~ends + 1);
    const Word8 whole = piece.bytes & ~(word - 1);
    for (Word8 at = thread.index * word; at < whole; at += thread.per_block * word) {
      move_word(to + piece.to + at, from + piece.from + at, word);
    }
    for (Word8 at = whole + thread.index; at < piece.bytes; at += thread.per_block) {
      to[piece.to + at] = from[piece.from + at];
    }
  }
}

#ifndef __OPENCL_VERSION__
}  // namespace readbench
#endif
