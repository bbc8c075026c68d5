// Puts scattered rows side by side, for any instruction set. The output is one stream of whole cache lines
// whatever the rows' size and alignment, and no byte outside a row is loaded. Beside what Loops needs, `Simd`
// supplies
//   Shift(bytes)(low, high): the vector that starts `bytes` into `low` and goes on in `high`
#pragma once

#include <cstdint>
#include <utility>

#include "kernels/copy_loop.hpp"
#include "kernels/strip_kernels.hpp"

namespace readbench {

// 0, 1, 2 ... 127, from which a Shift loads its order.
struct CountingBytes {
  std::uint8_t values[2 * line_bytes];

  consteval CountingBytes() : values{} {
    for (std::size_t i = 0; i < sizeof values; ++i) values[i] = static_cast<std::uint8_t>(i);
  }
};
inline constexpr CountingBytes counting_bytes;

template <class Simd>
class RowLoops {
 public:
  // Leaves its streaming stores unfenced.
  static void join_rows(std::byte* to, const ScatteredRows& rows, const StripTuning& tuning) {
    const std::size_t bytes = rows.count * rows.bytes;
    const std::size_t head = Loop::bytes_to_line(to, bytes);
    const std::size_t lines = (bytes - head) / line_bytes;
    const std::size_t tail = bytes - head - lines * line_bytes;
    __builtin_memcpy(to, start_of(rows, 0), head);

    std::size_t done = 0;
    if (tuning.streaming && tuning.lanes && lines >= lanes * least_lane_lines) {
      const std::size_t lane_lines = Loop::lane_bytes(lines * line_bytes / lanes) / line_bytes;
      move_lines<true>(to, rows, head, lane_lines, tuning.rows_ahead, std::make_index_sequence<lanes>{});
      done = lanes * lane_lines;
    }
    const std::size_t at = head + done * line_bytes;
    if (tuning.streaming) {
      move_lines<true>(to, rows, at, lines - done, tuning.rows_ahead, std::index_sequence<0>{});
    } else {
      move_lines<false>(to, rows, at, lines - done, tuning.rows_ahead, std::index_sequence<0>{});
    }
    __builtin_memcpy(to + bytes - tail, start_of(rows, rows.count - 1) + rows.bytes - tail, tail);
  }

  static void interleave_rows(std::byte* to, const RowsSideBySide& rows, const StripTuning& tuning) {
    // Each tensor is a stream of its own, so together they are as far ahead as one would be.
    const std::size_t ahead = (tuning.rows_ahead / (rows.across * rows.bytes) + 1) * rows.pitch;
    tuning.streaming ? interleave<true>(to, rows, ahead) : interleave<false>(to, rows, ahead);
  }

 private:
  using Loop = Loops<Simd>;
  static constexpr std::size_t width = sizeof(typename Simd::Vector);
  static constexpr std::size_t lanes = tuning::stream_lanes.lanes;
  // Each lane starts with nothing prefetched, which a short one does not make up for.
  static constexpr std::size_t least_lane_lines = 256;

  // A prefetch may ask for rows past the last.
  static const std::byte* start_of(const ScatteredRows& rows, std::size_t row) {
    row = Loop::least(row, rows.count - 1);
    return rows.starts != nullptr ? static_cast<const std::byte*>(rows.starts[row])
                                  : rows.first + row * rows.pitch;
  }

  // A place in the rows: `left` bytes before the `end` of one.
  struct Cursor {
    std::size_t row;
    const std::byte* end;
    std::size_t left;

    Cursor(const ScatteredRows& rows, std::size_t at)
        : row(at / rows.bytes), end(start_of(rows, row) + rows.bytes), left(rows.bytes - at % rows.bytes) {}

    // Steps over a line that starts in this row and ends in the next, and returns that row's start.
    [[gnu::always_inline]] const std::byte* cross(const ScatteredRows& rows) {
      const std::byte* const start = start_of(rows, ++row);
      end = start + rows.bytes;
      left += rows.bytes - line_bytes;
      return start;
    }
  };

  [[gnu::always_inline]] static void prefetch_line(const ScatteredRows& rows, Cursor& cursor) {
    if (cursor.left > line_bytes) [[likely]] {
      __builtin_prefetch(cursor.end - cursor.left);
      cursor.left -= line_bytes;
    } else {
      __builtin_prefetch(cursor.end - cursor.left);
      __builtin_prefetch(cursor.end - 1);
      __builtin_prefetch(cursor.cross(rows));
    }
  }

  template <bool Streaming>
  [[gnu::always_inline]] static void move_line(std::byte* to, const ScatteredRows& rows, Cursor& cursor) {
    if (cursor.left >= line_bytes) [[likely]] {
      Loop::template move<Streaming, line_bytes>(to, cursor.end - cursor.left);
      cursor.left -= line_bytes;
      return;
    }
    const std::size_t left = cursor.left;
    const std::byte* const end = cursor.end;
    move_seam<Streaming>(to, end, left, cursor.cross(rows));
  }

  // The line of one row's last `left` bytes and the next one's first.
  template <bool Streaming>
  [[gnu::always_inline]] static void move_seam(std::byte* to, const std::byte* end, std::size_t left,
                                               const std::byte* start) {
    Loop::template emit<Streaming, line_bytes>(to, [=](std::size_t at) {
      if (at >= left) return Loop::load(start + (at - left));
      if (at + width <= left) return Loop::load(end - (left - at));
      return typename Simd::Shift(at + width - left)(Loop::load(end - width), Loop::load(start));
    });
  }

  template <bool Streaming>
  static void interleave(std::byte* to, const RowsSideBySide rows, std::size_t ahead) {
    std::size_t taken = Loop::bytes_to_line(to, line_bytes);  // of the next row
    __builtin_memcpy(to, rows.starts[0] + rows.offset, taken);
    to += taken;
    const std::byte* end = rows.starts[0];
    std::size_t left = 0;  // before the last row's `end`
    for (std::size_t y = 0, at = rows.offset; y < rows.count; ++y, at += rows.pitch) {
      for (std::size_t x = 0; x < rows.across; ++x, taken = 0) {
        const std::byte* const start = rows.starts[x] + at;
        __builtin_prefetch(start + ahead);
        if (left != 0) {
          move_seam<Streaming>(to, end, left, start);
          to += line_bytes;
          taken = line_bytes - left;
        }
        end = start + rows.bytes;
        for (left = rows.bytes - taken; left >= line_bytes; left -= line_bytes, to += line_bytes) {
          __builtin_prefetch(end - left + ahead + line_bytes - 1);
          if constexpr (!Streaming) Loop::template prefetch_for_write<line_bytes>(to + 1024);
          Loop::template move<Streaming, line_bytes>(to, end - left);
        }
        __builtin_prefetch(start + ahead + line_bytes);
      }
    }
    __builtin_memcpy(to, end - left, left);
  }

  // Each lane moves `lines`, and the first starts `at` bytes into the output.
  template <bool Streaming, std::size_t... Lane>
  [[gnu::flatten]] static void move_lines(std::byte* to, const ScatteredRows rows, std::size_t at,
                                          std::size_t lines, std::size_t ahead,
                                          std::index_sequence<Lane...> /*lanes*/) {
    const std::size_t lane_bytes = lines * line_bytes;
    Cursor reading[]{Cursor(rows, at + Lane * lane_bytes)...};
    Cursor prefetching[]{Cursor(rows, at + Lane * lane_bytes + ahead)...};
    for (std::byte *line = to + at, *end = line + lane_bytes; line != end; line += line_bytes) {
      if constexpr (!Streaming) Loop::template prefetch_for_write<line_bytes>(line + ahead);
      ((prefetch_line(rows, prefetching[Lane]),
        move_line<Streaming>(line + Lane * lane_bytes, rows, reading[Lane])),
       ...);
    }
  }
};

}  // namespace readbench
