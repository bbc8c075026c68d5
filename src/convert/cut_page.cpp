#include "convert/cut_page.hpp"

#include <algorithm>
#include <cstring>

#include "convert/plain_rows.hpp"

namespace readbench {
namespace {

// The bytes [first, last) of a stretch of the page, which the chunk holds at `from`.
struct Arrival {
  std::size_t first;
  std::size_t last;
  const std::byte* from;
};

Arrival arrival(const ChunkPart& cut, std::size_t start, std::size_t bytes) {
  const std::size_t first = std::clamp(cut.skipped, start, start + bytes);
  const std::size_t last = std::clamp(cut.skipped + cut.bytes.size(), start, start + bytes);
  return {first - start, last - start, first == last ? nullptr : cut.bytes.data() + (first - cut.skipped)};
}

// Three bytes of an f32 must wait in the two of its bf16. Rounding needs to know of the lowest only whether
// it is zero.
void take_byte_of_f32(std::byte* to, std::size_t index, std::byte byte) {
  switch (index) {
    case 0: to[0] = byte == std::byte{0} ? std::byte{0} : std::byte{1}; return;
    case 1: to[0] |= byte; return;
    case 2: to[1] = byte; return;
    default: {
      const std::byte whole[]{std::byte{0}, to[0], to[1], byte};
      store_value<Type::bf16, Type::f32>(to, load_value<Type::f32>(whole));
    }
  }
}

void take_byte_of_bf16(std::byte* to, std::size_t index, std::byte byte) {
  to[index] = std::byte{0};
  to[2 + index] = byte;
}

void decode_plain_part(std::byte* to, Arrival part, const Conversion& c) {
  const std::size_t size = bytes_of(1, c.device);
  const auto take_byte = c.device == Type::f32 ? take_byte_of_f32 : take_byte_of_bf16;
  while (part.first < part.last) {
    std::byte* const value = to + bytes_of(part.first / size, c.host);
    const std::size_t whole = part.first % size == 0 ? (part.last - part.first) / size : 0;
    if (whole == 0) {
      take_byte(value, part.first % size, *part.from);
    } else {
      convert_values(value, part.from, whole, {c.host, c.device, *c.kernels, c.streams_to_host});
    }
    const std::size_t taken = std::max<std::size_t>(whole * size, 1);
    part.first += taken, part.from += taken;
  }
}

// The kernel decodes a whole tile, made of what has come so far, and the groups that are finished are kept.
class CutTile {
 public:
  CutTile(std::byte* to, const ChunkPart& cut, const Conversion& conversion)
      : to_(to),
        cut_(cut),
        c_(conversion),
        group_bytes_(bytes_of(group_values, c_.device)),
        end_(std::min(cut.skipped + cut.bytes.size(), c_.geometry.page_bytes)) {
    std::memset(tile_, 0, c_.geometry.page_bytes);
    std::memcpy(tile_ + cut.skipped, cut.bytes.data(), end_ - cut.skipped);
  }

  void decode_plain() {
    run_kernel();
    for_each_unfinished([&](const Group& g) {
      if (cut_.skipped <= g.start && g.end <= end_) return keep(g);
      if (g.start < end_) decode_plain_part(g.to, arrival(cut_, g.start, g.end - g.start), c_);
    });
  }

  // An unfinished group's exponent and bytes wait in its place, which has room for them.
  void decode_block() {
    for_each_unfinished([&](const Group& g) {
      if (g.index < cut_.skipped) tile_[g.index] = g.to[0];
      if (g.start < cut_.skipped) std::memcpy(tile_ + g.start, g.to + 1, cut_.skipped - g.start);
    });
    run_kernel();
    for_each_unfinished([&](const Group& g) {
      if (g.end <= end_) return keep(g);
      if (g.index < end_) g.to[0] = tile_[g.index];
      if (g.start < end_) std::memcpy(g.to + 1, tile_ + g.start, end_ - g.start);
    });
  }

 private:
  struct Group {
    std::size_t index;
    std::size_t start;  // of its useful values in the tile
    std::size_t end;
    std::byte* to;
    const std::byte* decoded;
    std::size_t decoded_bytes;
  };

  // Those that have useful values, and that earlier parts did not finish.
  template <class Take>
  void for_each_unfinished(Take take) const {
    for (std::size_t x = 0; x < cut_.run.columns; x += group_values) {
      const std::size_t count = std::min(group_values, cut_.run.columns - x);
      const std::size_t sent = bytes_of(count, c_.device);
      const std::size_t left = bytes_of(x, c_.host);
      for (std::size_t y = 0; y < cut_.run.rows; ++y) {
        const std::size_t index = c_.page.group(y, x / group_values);
        const std::size_t start = c_.page.exponent_bytes + index * group_bytes_;
        if (start + sent <= cut_.skipped) continue;
        take({index, start, start + sent, to_ + y * c_.host_pitch + left, decoded_[y] + left,
              bytes_of(count, c_.host)});
      }
    }
  }

  void run_kernel() {
    const std::size_t right = c_.page.group(0, c_.page.faces_across - 1);
    const auto loop = c_.kernels->decode(c_.device, c_.host).regular;
    loop({.to = decoded_[0],
          .to_pitch = sizeof decoded_[0],
          .from = tile_,
          .page = c_.page,
          .rows = cut_.run.rows,
          .spans = 1,
          .right_exponent = right,
          .right_values = right * group_bytes_});
  }

  static void keep(const Group& group) { std::memcpy(group.to, group.decoded, group.decoded_bytes); }

  std::byte* to_;
  const ChunkPart& cut_;
  const Conversion& c_;
  std::size_t group_bytes_;
  std::size_t end_;  // of the part in the tile
  std::byte tile_[bytes_of(tile_side * tile_side, Type::f32)];
  std::byte decoded_[tile_side][bytes_of(span_values, Type::f32)];
};

}  // namespace

void decode_cut_page(std::byte* to, const ChunkPart& cut, const Conversion& c) {
  if (!c.geometry.layout.tiled) {
    decode_plain_part(to, arrival(cut, 0, bytes_of(cut.run.columns, c.device)), c);
  } else if (is_block(c.device)) {
    CutTile(to, cut, c).decode_block();
  } else {
    CutTile(to, cut, c).decode_plain();
  }
}

}  // namespace readbench
