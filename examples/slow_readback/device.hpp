// Stands in for an accelerator, which leaves each frame's tensor in a host buffer as DMA would.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <vector>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "host_memory.hpp"

inline std::size_t round_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit * unit; }

// A matrix in shards, which arrive one after another. A shard is a row-major sequence of pages, and a page is
// one of its rows or a 32x32 tile. A tile is four row-major 16x16 faces.
struct Tensor {
  bool tiled;
  bool block_float;  // a tile then starts with 64 exponents, one for each 16 values
  std::size_t bits, rows, columns, shard_rows, shard_columns, alignment;

  [[nodiscard]] std::size_t side() const { return tiled ? 32 : 1; }
  [[nodiscard]] std::size_t page_columns() const { return tiled ? 32 : shard_columns; }
  [[nodiscard]] std::size_t page_bytes() const {
    return round_up(side() * page_columns() * bits / 8 + (block_float ? 64 : 0), alignment);
  }

  // Calls visit(top, left, height, offset, bytes) for each shard. The bottom ones have only the rows that
  // exist.
  template <class Visit>
  void for_each_shard(Visit visit) const {
    std::size_t offset = 0;
    for (std::size_t top = 0; top < rows; top += shard_rows) {
      const std::size_t height = std::min(shard_rows, round_up(rows, side()) - top);
      const std::size_t bytes = height / side() * (shard_columns / page_columns()) * page_bytes();
      for (std::size_t left = 0; left < columns; left += shard_columns, offset += bytes)
        visit(top, left, height, offset, bytes);
    }
  }

  [[nodiscard]] std::size_t pages() const {
    return round_up(rows, side()) / side() * round_up(columns, shard_columns) / page_columns();
  }
  [[nodiscard]] std::size_t device_bytes() const { return pages() * page_bytes(); }
};

// It is read as tt-metal reads a card. Each core gets a command and a doorbell, and answers with a record
// that starts on a page of its own, with a header.
class Device {
 public:
  explicit Device(const Tensor& tensor) : tensor_(tensor) {
    std::size_t ring_bytes = 0;
    tensor.for_each_shard(
        [&](std::size_t top, std::size_t left, std::size_t height, std::size_t offset, std::size_t bytes) {
          shards_.push_back({top, left, height, offset, bytes, ring_bytes});
          ring_bytes += round_up(header_bytes + bytes + 8, 4096);
        });
    ring_ = new_huge_pages(ring_bytes + shards_.size() * command_bytes);
    commands_ = ring_.get() + ring_bytes;
    queue_.reserve(shards_.size());
  }

  struct Shard {
    std::size_t top, left, height, offset, bytes;
    std::size_t record;  // its place in the ring
  };

  // The bytes go to memory, and stay in no cache.
  void write(std::size_t frame) {
    frame_ = frame;
    for (const Shard& shard : shards_) {
      std::byte* const record = ring_.get() + shard.record;
      store_in_memory(record, frame);
      store_in_memory(record + 8, shard.bytes);
      const std::size_t first = shard.offset / 8;
      const std::size_t skipped = shard.offset % 8 * 8;
      for (std::size_t i = 0; i * 8 < shard.bytes; ++i) {
        const std::uint64_t rest = skipped == 0 ? 0 : word_at(first + i + 1) << (64 - skipped);
        store_in_memory(record + header_bytes + i * 8, word_at(first + i) >> skipped | rest);
      }
    }
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  // Calls use(shard, payload) for each shard.
  template <class Use>
  void read(Use use) {
    queue_.clear();
    for (const Shard& shard : shards_) {
      for (std::size_t at = 0; at < command_bytes; at += 8)
        store_in_memory(commands_ + queue_.size() * command_bytes + at, shard.offset);
      const std::lock_guard lock(mutex_);
      queue_.push_back(&shard);
      doorbell_.store(queue_.size());
      reader_.notify_one();
    }
    for (const Shard* shard : queue_) {
      const std::byte* const record = ring_.get() + shard->record;
      if (std::memcmp(record, &frame_, sizeof frame_) != 0) throw std::runtime_error("a record is stale");
      use(*shard, record + header_bytes);
      released_.store(shard->record);
    }
  }

  // The bits of one element of the last frame. A block float gives those of its float.
  [[nodiscard]] std::uint32_t element(std::size_t row, std::size_t column) const {
    const Tensor& t = tensor_;
    const std::size_t top = row - row % t.shard_rows;
    const std::size_t height = std::min(t.shard_rows, round_up(t.rows, t.side()) - top);
    const std::size_t before =
        top * round_up(t.columns, t.shard_columns) + (column - column % t.shard_columns) * height;
    const std::size_t x = column % t.shard_columns;
    const std::size_t page =
        (before + (row - top - row % t.side()) * t.shard_columns) / (t.side() * t.page_columns()) +
        x / t.page_columns();
    const std::size_t index = t.tiled ? row % 32 / 16 * 512 + x % 32 / 16 * 256 + row % 16 * 16 + x % 16 : x;
    const std::size_t start = page * t.page_bytes() * 8;
    if (!t.block_float) return bits_at(start + index * t.bits, t.bits);

    const std::uint32_t code = bits_at(start + 64 * 8 + index * t.bits, t.bits);
    const std::uint32_t sign = 1U << (t.bits - 1);
    const auto exponent = static_cast<int>(bits_at(start + index / 16 * 8, 8));
    const float magnitude =
        std::ldexp(static_cast<float>(code % sign), exponent - 125 - static_cast<int>(t.bits));
    return std::bit_cast<std::uint32_t>(code < sign ? magnitude : -magnitude);
  }

 private:
  static constexpr std::size_t header_bytes = 16;
  static constexpr std::size_t command_bytes = 128;

  static void store_in_memory(std::byte* to, std::uint64_t word) {
#ifdef __x86_64__
    _mm_stream_si64(reinterpret_cast<long long*>(to), static_cast<long long>(word));
#else
    std::memcpy(to, &word, sizeof word);
    if (reinterpret_cast<std::uintptr_t>(to) % 64 == 56) asm volatile("dc civac, %0" : : "r"(to) : "memory");
#endif
  }

  // No byte is zero, or the exponent of an infinity, or that of a value too small to be normal.
  [[nodiscard]] std::uint64_t word_at(std::size_t index) const {
    const std::uint64_t mixed = (index + 1 + (frame_ << 32)) * 0x9E3779B97F4A7C15;
    return ((mixed ^ mixed >> 32) & 0xBFBFBFBFBFBFBFBF) | 0x1010101010101010;
  }

  [[nodiscard]] std::uint32_t bits_at(std::size_t bit, std::size_t count) const {
    return static_cast<std::uint32_t>(word_at(bit / 64) >> bit % 64 & ((std::uint64_t{1} << count) - 1));
  }

  Tensor tensor_;
  std::vector<Shard> shards_;
  Bytes ring_;
  std::byte* commands_ = nullptr;
  std::mutex mutex_;
  std::vector<const Shard*> queue_;
  std::condition_variable reader_;
  std::atomic<std::size_t> doorbell_;
  std::atomic<std::size_t> released_;  // how far the device may write over the ring
  std::size_t frame_ = 0;
};
