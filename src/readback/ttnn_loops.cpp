#include "readback/ttnn_loops.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <variant>
#include <vector>

#include "readback/vectorised.hpp"

namespace readbench {
namespace {

// Calls `body` with a value of the unsigned type that has that size.
template <class Body>
void with_element_type(std::size_t bytes, Body body) {
  if (bytes == 1) return body(std::uint8_t{});
  if (bytes == 2) return body(std::uint16_t{});
  body(std::uint32_t{});
}

using EightWords [[gnu::vector_size(32)]] = std::int32_t;

template <int Bits>
void unpack_eight(std::byte* to, const std::byte* values, std::int32_t exponent) {
  constexpr int leading_one = 1 << (Bits - 2);
  std::array<std::int32_t, 2> words{};
  std::memcpy(words.data(), values, Bits);
  const std::int32_t low = words[0];
  const std::int32_t high = words[Bits / 8];
  constexpr EightWords places =
      Bits == 8 ? EightWords{0, 8, 16, 24, 0, 8, 16, 24} : EightWords{0, 4, 8, 12, 16, 20, 24, 28};
  const EightWords codes = EightWords{low, low, low, low, high, high, high, high} >> places;
  const EightWords magnitude = codes & (2 * leading_one - 1);
  EightWords shifted = magnitude;
  EightWords shifts{};
  for (int round = 1; round < Bits; ++round) {
    const EightWords done = (shifted > leading_one) | (shifted == leading_one);
    shifted = done ? shifted : shifted << 1;
    shifts = done ? shifts : EightWords{} + round;
  }
  const EightWords sign = (codes >> (Bits - 1) & 1) != 0 ? EightWords{} + INT32_MIN : EightWords{};
  const EightWords value = sign | (exponent - shifts) << 23 | (shifted & (leading_one - 1)) << (25 - Bits);
  const EightWords floats = magnitude == 0 ? sign : shifts > exponent ? EightWords{} : value;
  std::memcpy(to, &floats, sizeof floats);
}

template <int Bits>
void unpack_blocks(std::byte* to, std::span<const std::byte> blocks, const Geometry& g) {
  const std::size_t count = g.page_rows * g.page_columns;
  const std::size_t exponent_bytes = block_exponent_bytes(g.layout);
  for (std::size_t tile = 0; tile < blocks.size(); tile += g.page_stride) {
    for (std::size_t first = 0; first < count; first += 8, to += 8 * sizeof(float)) {
      unpack_eight<Bits>(to, &blocks[tile + exponent_bytes + first * Bits / 8],
                         std::to_integer<std::int32_t>(blocks[tile + first / face_side]));
    }
  }
}

void untilize_one_tile(std::byte* to, std::size_t pitch, const std::byte* tile, const Geometry& g) {
  const std::size_t face_row_bytes = face_side * g.layout.element_bytes;
  for (std::size_t top = 0; top < g.page_rows; top += g.face_rows) {
    for (std::size_t left = 0; left < g.page_columns; left += face_side) {
      std::byte* const corner = to + top * pitch + left * g.layout.element_bytes;
      for (std::size_t y = 0; y < g.face_rows; ++y, tile += face_row_bytes)
        std::memcpy(corner + y * pitch, tile, face_row_bytes);
    }
  }
}

// In elements.
struct RowStarts {
  std::size_t to = 0;
  std::size_t from = 0;
};

std::vector<std::vector<RowStarts>> row_starts_by_batch(const Geometry& g) {
  const std::size_t width = round_up(g.layout.columns, g.page_columns);
  std::vector<std::vector<RowStarts>> batches;
  batches.reserve(g.layout.batches);
  for (std::size_t batch = 0; batch < g.layout.batches; ++batch) {
    std::vector<RowStarts> rows(g.layout.rows);
    for (std::size_t y = 0; y < rows.size(); ++y)
      rows[y] = {(batch * rows.size() + y) * g.layout.columns, (batch * g.batch_rows + y) * width};
    batches.push_back(rows);  // ttnn copies the list too, which for a narrow tensor is larger than its values
  }
  return batches;
}

// A view of xtensor's whose kinds of slice are known only at run time. For each element it multiplies the
// index by the strides, and then asks every slice whether the result needs adjusting.
class DynamicView {
 public:
  DynamicView(const MeshParts& parts, std::size_t part)
      : start_(parts.start(part)), strides_(parts.strides()), slices_(strides_.size()) {}

  [[nodiscard]] std::size_t offset_of(const std::vector<std::size_t>& index) const {
    return adjusted(std::inner_product(index.begin(), index.end(), strides_.begin(), start_), index);
  }

 private:
  // A slice may list the places that it keeps. The composer's are all ranges.
  struct Range {};
  using Slice = std::variant<Range, std::vector<std::size_t>>;

  [[gnu::noinline, nodiscard]] std::size_t adjusted(std::size_t offset,
                                                    const std::vector<std::size_t>& index) const {
    for (std::size_t dim = 0; dim < slices_.size(); ++dim) {
      const auto* kept = std::get_if<1>(&slices_[dim]);
      offset += (kept != nullptr ? (*kept)[index[dim]] - index[dim] : 0) * strides_[dim];
    }
    return offset;
  }

  std::size_t start_;
  std::vector<std::size_t> strides_;
  std::vector<Slice> slices_;
};

[[gnu::noinline]] void step_index(std::vector<std::size_t>& index, const std::vector<std::size_t>& shape) {
  for (std::size_t dim = index.size(); dim-- > 0;) {
    if (++index[dim] < shape[dim]) return;
    index[dim] = 0;
  }
}

}  // namespace

void unpack_as_ttnn(std::byte* to, std::span<const std::byte> blocks, std::size_t bits, const Geometry& g) {
  run_vectorised([=] { bits == 8 ? unpack_blocks<8>(to, blocks, g) : unpack_blocks<4>(to, blocks, g); });
}

// ttnn's reader has put the pages in the tensor's order, and ours has left them in their shards.
void untilize_as_ttnn(std::byte* to, std::span<const std::byte> tiles, const Geometry& g) {
  const std::size_t pitch = tiled_row_bytes(g);
  const std::size_t tile_row_bytes = g.page_columns * g.layout.element_bytes;
  for (std::size_t shard = 0, at = 0; shard < g.shards(); ++shard) {
    const std::size_t down = shard / g.shards_across;
    for (std::size_t band = 0; band < g.shard_pages(down) / g.pages_across; ++band) {
      std::byte* const row = to + (down * g.layout.shard_rows + band * g.page_rows) * pitch;
      for (std::size_t across = 0; across < g.pages_across; ++across, at += g.page_stride) {
        const std::size_t x = (shard % g.shards_across * g.pages_across + across) * tile_row_bytes;
        if (x < pitch) untilize_one_tile(row + x, pitch, &tiles[at], g);
      }
    }
  }
}

void unpad_as_ttnn(std::byte* to, std::span<const std::byte> rows, const Geometry& g) {
  const auto batches = row_starts_by_batch(g);
  with_element_type(g.layout.element_bytes, [&](auto type) {
    run_vectorised([&batches, to, from = rows.data(), columns = g.layout.columns] {
      constexpr std::size_t size = sizeof type;
      for (const auto& batch : batches) {
        for (const RowStarts row : batch) {
          for (std::size_t x = 0; x < columns; ++x)
            std::memcpy(to + (row.to + x) * size, from + (row.from + x) * size, size);
        }
      }
    });
  });
}

void assign_as_ttnn(std::byte* joined, PassInputs from, const MeshParts& parts, std::size_t elements) {
  const std::size_t size = parts.element_bytes();
  for (std::size_t part = 0; elements != 0; ++part) {
    const std::size_t count = std::min(elements, parts.part_bytes() / size);
    const DynamicView view(parts, part);
    std::vector<std::size_t> index(parts.part_shape().size());
    with_element_type(size, [&](auto type) {
      run_vectorised([&] {
        for (std::size_t element = 0; element < count; ++element, step_index(index, parts.part_shape()))
          std::memcpy(joined + view.offset_of(index), &from[part][element * sizeof type], sizeof type);
      });
    });
    elements -= count;
  }
}

}  // namespace readbench
