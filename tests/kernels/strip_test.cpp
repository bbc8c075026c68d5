#include "readbench/strip.hpp"

#include <gtest/gtest.h>

#include <cstring>

#include "kernels/strip_kernels.hpp"
#include "support/guarded.hpp"
#include "support/reference.hpp"

namespace readbench {
namespace {

Layout random_layout(std::mt19937_64& random) {
  Layout layout{.tiled = random() % 3 != 0,
                .element_bytes = std::size_t{1} << random() % 3,
                .batches = 1 + random() % 3,
                .rows = random_side(random, 96),
                .columns = random_side(random, random() % 3 == 0 ? 1100 : 160),
                .alignment = std::size_t{1} << random() % 8};
  const std::size_t unit = layout.tiled ? 32 : 1;
  if (random() % 3 != 0) layout.shard_rows = unit * (1 + random() % (128 / unit));
  if (random() % 3 == 0) layout.shard_columns = unit * (1 + random() % (layout.columns / unit + 1));
  return layout;
}

// Cuts [0, bytes) anywhere, and hands the chunks over back to front.
template <class Take>
void in_random_chunks(std::size_t bytes, std::mt19937_64& random, Take take) {
  const std::size_t most = random() % 2 == 0 ? bytes * 4 : 1 + random() % 30000;
  for (std::size_t end = bytes; end > 0;) {
    const std::size_t size = std::min(end, 1 + random() % most);
    end -= size;
    take(end, size);
  }
}

TEST(Strip, EveryKernelMatchesTheReferenceOnRandomLayoutsAndChunks) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const Layout layout = random_layout(random);
    const Geometry geometry = geometry_of(layout);
    const GuardedPages source(geometry.padded_bytes);
    const GuardedPages target(geometry.packed_bytes);
    const auto sent = source.bytes().last(geometry.padded_bytes);
    fill_randomly(sent, random);
    const ReferenceStrip reference(layout, sent);
    ASSERT_EQ(reference.sent_bytes, padded_bytes(layout));
    ASSERT_EQ(reference.plain.size(), packed_bytes(layout));
    ASSERT_EQ(reference.shards, geometry.shards());
    ASSERT_EQ(geometry.packed(), !layout.tiled && std::ranges::equal(sent, reference.plain));

    const auto expect_plain = [&](auto strip_one) {
      const auto to = random() % 2 == 0 ? target.bytes().first(geometry.packed_bytes)
                                        : target.bytes().last(geometry.packed_bytes);
      std::memset(target.bytes().data(), 0, target.bytes().size());
      in_random_chunks(sent.size(), random, [&](std::size_t at, std::size_t size) {
        strip_one(to.data(), sent.subspan(at, size), at);
      });
      EXPECT_EQ(std::memcmp(to.data(), reference.plain.data(), to.size()), 0);
      std::memset(to.data(), 0, to.size());
      EXPECT_EQ(std::memcmp(target.bytes().data(), target.bytes().data() + 1, target.bytes().size() - 1), 0)
          << "wrote outside";
    };
    for (const auto& kernel : usable_strip_kernels()) {
      for (const StripMethod method :
           {StripMethod{kernel, false, false}, {kernel, true, false}, {kernel, true, true}}) {
        expect_plain(
            [&](std::byte* to, auto chunk, std::size_t at) { strip_chunk(to, chunk, at, geometry, method); });
      }
    }
    expect_plain([&](std::byte* to, auto chunk, std::size_t at) {
      strip(to, chunk.data(), layout, at, chunk.size());
    });
    if (!layout.tiled)
      expect_plain([&](std::byte* to, auto chunk, std::size_t at) {
        copy_pages(to, chunk, at, geometry, std::memcpy);
      });

    const std::size_t row = random() % (layout.batches * layout.rows);
    const std::size_t column = random() % layout.columns;
    ASSERT_EQ(sent[geometry.offset_of(row, column)],
              reference.plain[(row * layout.columns + column) * layout.element_bytes]);
    if (HasFailure()) return;
  }
}

TEST(Strip, NeverLoadsAPageThatHoldsOnlyPadding) {
  // With pages twice the host's, every second one of the host's is padding alone.
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const Layout layout{.element_bytes = 2, .rows = 40, .columns = 3, .alignment = 2 * page};
  const GuardedPages source(padded_bytes(layout));
  for (std::size_t row = 0; row < layout.rows; ++row) {
    source.bytes()[row * 2 * page] = static_cast<std::byte>(row + 1);
    mprotect(&source.bytes()[(2 * row + 1) * page], page, PROT_NONE);
  }
  std::vector<std::byte> plain(packed_bytes(layout));
  strip(plain.data(), source.bytes().data(), layout);
  EXPECT_EQ(plain[39 * 6], std::byte{40});
}

TEST(Strip, RefusesWhatCannotExist) {
  EXPECT_THROW(padded_bytes({.element_bytes = 3}), std::invalid_argument);
  EXPECT_THROW(padded_bytes({.rows = 0}), std::invalid_argument);
  EXPECT_THROW(padded_bytes({.alignment = 48}), std::invalid_argument);
  EXPECT_THROW(padded_bytes({.tiled = true, .shard_columns = 16}), std::invalid_argument);
  EXPECT_THROW(padded_bytes({.rows = std::size_t{1} << 40, .columns = std::size_t{1} << 40}),
               std::invalid_argument);
  std::byte one{};
  EXPECT_THROW(strip(&one, &one, {}, 1, 1), std::invalid_argument);
}

}  // namespace
}  // namespace readbench
