// Seeded layouts, and memory that shows any access outside it.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <vector>

#include "convert/values.hpp"
#include "support/guarded.hpp"

namespace readbench {

#ifdef READBENCH_SLOW_TESTS
inline constexpr std::uint64_t seeds = 160;
#else
inline constexpr std::uint64_t seeds = 800;
#endif

inline constexpr Type all_types[]{Type::f32, Type::bf16, Type::bfloat8_b, Type::bfloat4_b};
inline constexpr Type host_types[]{Type::f32, Type::bf16};

inline std::size_t any_side(std::mt19937_64& random, std::size_t most) {
  switch (random() % 4) {
    case 0: return 1 + random() % 18;
    case 1: return 32 * (1 + random() % (most / 32));
    default: return 1 + random() % most;
  }
}

inline Layout any_layout(std::mt19937_64& random, Type device) {
  const bool wide = random() % 3 == 0;
  Layout layout{.tiled = is_block(device) || random() % 3 != 0,
                .element_bytes = random() % 9,
                .batches = 1 + random() % (wide ? 2 : 3),
                .rows = any_side(random, wide ? 40 : 96),
                .columns = any_side(random, wide ? 700 : 100),
                .alignment = std::size_t{1} << random() % 8};
  if (layout.tiled && random() % 2 == 0) {
    layout.tile_rows = std::size_t{1} << random() % 6;
    layout.tile_columns = std::size_t{16} << random() % 2;
  }
  const std::size_t down = layout.tiled ? layout.tile_rows : 1;
  const std::size_t across = layout.tiled ? layout.tile_columns : 1;
  if (random() % 2 == 0) layout.shard_rows = down * (1 + random() % (128 / down));
  if (random() % 3 == 0) {
    layout.shard_columns = across * (1 + random() % (layout.columns / across + 2));
  } else if (!layout.tiled && random() % 2 == 0) {
    layout.alignment = 1;
    layout.pitch = bytes_of(layout.columns, device) + random() % 70;
  }
  return layout;
}

// Some bytes that touch an inaccessible page at one end, or start anywhere in a line.
class Placed {
 public:
  Placed(std::size_t size, std::mt19937_64& random) : pages_(size + 64) {
    const auto all = pages_.bytes();
    std::memset(all.data(), filler, all.size());
    switch (random() % 4) {
      case 0: bytes = all.last(size); break;
      case 1: bytes = all.subspan(random() % 64, size); break;
      default: bytes = all.first(size);
    }
  }

  [[nodiscard]] testing::AssertionResult holds_only(const std::vector<std::byte>& expected) const {
    if (bytes.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
    if (std::memcmp(bytes.data(), expected.data(), bytes.size()) != 0) {
      return testing::AssertionFailure()
             << "differs at byte " << std::ranges::mismatch(bytes, expected).in1 - bytes.begin();
    }
    const auto all = pages_.bytes();
    std::memset(bytes.data(), filler, bytes.size());
    if (std::memcmp(all.data(), all.data() + 1, all.size() - 1) != 0)
      return testing::AssertionFailure() << "wrote outside";
    return testing::AssertionSuccess();
  }

  std::span<std::byte> bytes;

 private:
  static constexpr int filler = 0xa5;
  GuardedPages pages_;
};

}  // namespace readbench
