// The loops over a block's groups. `Groups` converts them, with vectors or without:
//   decode<Device, Host, Streaming>(to, span), encode<Device, Host, Streaming>(to, exponent, from, keep),
//   stream_line(to, from)
// Include this where the instruction set is already chosen: only then can `Groups` be inlined.
#pragma once

#include "convert/tile_kernels.hpp"

namespace readbench {

template <class Groups>
class TileLoops {
 public:
  static constexpr TileKernels kernels(Isa isa) { return {isa, decoders, encoders, stream_lines}; }

 private:
  template <Type Device, Type Host, bool Streaming>
  static void decode(const DecodeBlock& block) {
    const DecodeBlock b = block;  // a copy, which the stores cannot alias
    const std::byte* ahead = b.from + b.prefetch_distance;
    for (std::size_t y = 0; y < b.rows; ++y) {
      const std::size_t group = b.page.group(y, 0);
      const std::byte* exponent = b.from + group;
      const std::byte* values = b.from + b.page.exponent_bytes + group * bytes_of(group_values, Device);
      std::byte* to = b.to + y * b.to_pitch;
      for (std::size_t i = 0; i < b.spans; ++i, ahead += b.prefetch_step) {
        const std::size_t at = i * b.span_stride;
        const Span span{{values + at, values + at + b.right_values},
                        {exponent + at, exponent + at + b.right_exponent}};
        if (b.prefetch_step == 0) {
          if (is_block(Device)) __builtin_prefetch(span.exponents[0] + b.prefetch_distance);
          __builtin_prefetch(span.values[0] + b.prefetch_distance);
          __builtin_prefetch(span.values[1] + b.prefetch_distance);
        } else {
          // Two blocks of plain values would not fit L1.
          __builtin_prefetch(ahead, 0, is_block(Device) ? 3 : 2);
          if (Device == Type::f32) __builtin_prefetch(ahead + cache_line, 0, 2);
        }
        Groups::template decode<Device, Host, Streaming>(to + i * bytes_of(span_values, Host), span);
      }
      // A row late, so that its loads do not wait for the stores that they straddle.
      if (!Streaming && b.drain != nullptr && y > 0)
        drain_row(b, y - 1, bytes_of(b.spans * span_values, Host));
    }
    if (!Streaming && b.drain != nullptr) drain_row(b, b.rows - 1, bytes_of(b.spans * span_values, Host));
  }

  [[gnu::always_inline]] static void drain_row(const DecodeBlock& b, std::size_t y, std::size_t bytes) {
    std::byte* const staged = b.to + y * b.to_pitch;
    std::byte* const to = b.drain + y * b.drain_pitch;
    stream_lines(to - past_line(to), staged - past_line(to), bytes / cache_line);
    __builtin_memcpy(staged - cache_line, staged + bytes - cache_line, cache_line);
  }

  // Takes a few rows across all tiles at a time. More would not fit a set of L1 where rows lie whole pages
  // apart, and fewer would scatter the stores.
  template <Type Device, Type Host, bool Streaming>
  static void encode(const EncodeBlock& block) {
    const EncodeBlock b = block;
    constexpr std::size_t plain_group = bytes_of(group_values, Host);
    constexpr std::size_t device_group = bytes_of(group_values, Device);
    const std::byte* const keep = keep_first(bytes_of(b.columns, Host));
    const std::size_t faces = b.tiles * b.page.faces_across;
    const std::size_t step = std::min<std::size_t>(b.page.rows, 8);
    // Short rows are prefetched in address order. Long ones come faster from DRAM side by side.
    const bool short_rows = b.from_pitch <= std::min<std::size_t>(1024, (faces + 2) * plain_group);
    const std::size_t ahead_per_row = short_rows ? plain_group : b.from_pitch;
    const std::size_t ahead_per_face = short_rows ? step * plain_group : plain_group;
    for (std::size_t top = 0; top < b.page.rows; top += step) {
      const std::size_t useful = std::min(step, b.rows - std::min(top, b.rows));
      const std::size_t later = top + std::min(b.page.rows, short_rows ? tile_side : face_side);
      const std::byte* const later_row =
          later < b.page.rows ? b.from + later * b.from_pitch : b.next + (later - b.page.rows) * b.from_pitch;
      std::byte* tile = b.to;
      for (std::size_t face = 0, side = 0; face < faces; ++face) {
        std::byte* exponent = tile + b.page.group(top, side);
        std::byte* to = tile + b.page.exponent_bytes + b.page.group(top, side) * device_group;
        const std::byte* from = b.from + top * b.from_pitch + face * plain_group;
        const std::byte* ahead = later_row + face * ahead_per_face;
        for (std::size_t y = 0; y < useful; ++y, to += device_group, ++exponent) {
          __builtin_prefetch(ahead + y * ahead_per_row, 0, 2);
          Groups::template encode<Device, Host, Streaming>(to, exponent, from + y * b.from_pitch,
                                                           keep + side * plain_group);
        }
        for (std::size_t y = useful; y < step; ++y, to += device_group, ++exponent)
          Groups::template encode<Device, Host, Streaming>(to, exponent, keep_first(0), keep);
        if (++side == b.page.faces_across) side = 0, tile += b.page.stride;
      }
    }
  }

  static void stream_lines(std::byte* to, const std::byte* from, std::size_t lines) {
    for (std::size_t at = 0; at < lines * cache_line; at += cache_line)
      Groups::stream_line(to + at, from + at);
  }

  template <Type Device, Type Host>
  static constexpr BlockLoops<DecodeBlock> decoder{decode<Device, Host, false>, decode<Device, Host, true>};

  static BlockLoops<DecodeBlock> decoders(Type device, Type host) {
    using enum Type;
    switch (device) {
      case f32: return decoder<f32, bf16>;
      case bf16: return decoder<bf16, f32>;
      case bfloat8_b: return host == f32 ? decoder<bfloat8_b, f32> : decoder<bfloat8_b, bf16>;
      case bfloat4_b: break;
    }
    return host == f32 ? decoder<bfloat4_b, f32> : decoder<bfloat4_b, bf16>;
  }

  template <Type Host>
  static BlockLoops<EncodeBlock> encoders_from(Type device) {
    using enum Type;
    switch (device) {
      case f32: return {encode<f32, Host, false>, encode<f32, Host, true>};
      case bf16: return {encode<bf16, Host, false>, encode<bf16, Host, true>};
      case bfloat8_b: return {encode<bfloat8_b, Host, false>, nullptr};
      case bfloat4_b: break;
    }
    return {encode<bfloat4_b, Host, false>, nullptr};
  }

  static BlockLoops<EncodeBlock> encoders(Type device, Type host) {
    return host == Type::f32 ? encoders_from<Type::f32>(device) : encoders_from<Type::bf16>(device);
  }
};

}  // namespace readbench
