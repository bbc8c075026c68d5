#include "readbench/strip.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "emulated_avx512.hpp"
#include "kernels/strip_kernels.hpp"
#include "readbench/copy.hpp"
#include "support/guarded.hpp"
#include "support/reference.hpp"

namespace readbench {
namespace {

#if defined(READBENCH_SLOW_TESTS)
constexpr std::uint64_t random_layouts = 300;
constexpr std::size_t width_step = 37;
#else
constexpr std::uint64_t random_layouts = 1000;
constexpr std::size_t width_step = 7;
#endif

// Every kernel that can run here, under every tuning that takes a path of its own.
std::vector<StripMethod> strip_methods() {
  std::vector<StripKernel> kernels;
  for (const StripKernel* kernel : all_strip_kernels()) {
    if (isa_usable(kernel->isa)) kernels.push_back(*kernel);
  }
#if defined(READBENCH_EMULATED_AVX512)
  kernels.push_back(emulated_avx512_strip);
#endif
  std::vector<StripMethod> methods;
  for (const auto& kernel : kernels) {
    methods.push_back({kernel, {}});
    methods.push_back({kernel, {.streaming = true, .rows_ahead = 8192}});
    methods.push_back(
        {kernel,
         {.streaming = true, .lanes = true, .long_runs = true, .prefetch_narrow = false, .rows_ahead = 512}});
  }
  methods.push_back(large_strip_rule(CpuKind::zen4));  // which changes its kernel from rectangle to rectangle
  return methods;
}

std::string name_of(const StripMethod& method) {
  return std::string(isa_name(method.kernel.isa)) + (method.tuning.streaming ? ", streaming" : "") +
         (method.tuning.lanes ? ", lanes" : "");
}

Layout random_strip_layout(std::mt19937_64& random) {
  Layout layout{.tiled = random() % 3 != 0,
                .element_bytes = std::size_t{1} << random() % 3,
                .batches = 1 + random() % 3,
                .rows = random_side(random, 96),
                .columns = random_side(random, random() % 3 == 0 ? 1100 : 160),
                .alignment = std::size_t{1} << random() % 8};
  if (random() % 2 == 0) {
    layout.tile_rows = std::size_t{1} << random() % 6;
    layout.tile_columns = std::size_t{16} << random() % 2;
  }
  const std::size_t tall = layout.tiled ? layout.tile_rows : 1;
  const std::size_t wide = layout.tiled ? layout.tile_columns : 1;
  if (random() % 3 != 0) layout.shard_rows = tall * (1 + random() % (128 / tall));
  if (!layout.tiled && random() % 2 == 0) {
    layout.alignment = 1;
    layout.pitch = layout.columns * layout.element_bytes + random() % 200;
  } else if (random() % 3 == 0) {
    layout.shard_columns = wide * (1 + random() % (layout.columns / wide + 1));
  }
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

// Whether `write` leaves `expected`, and nothing else, at a place that touches a guard page or is misaligned.
template <class Write>
bool writes_only(std::span<const std::byte> expected, const GuardedPages& target, std::mt19937_64& random,
                 Write write) {
  const auto room = target.bytes();
  const std::size_t spare = room.size() - expected.size();
  const std::size_t places[]{0, spare, random() % std::min<std::size_t>(spare + 1, 64)};
  std::byte* const to = room.data() + places[random() % 3];
  std::memset(room.data(), 0, room.size());
  write(to);
  const bool right = std::memcmp(to, expected.data(), expected.size()) == 0;
  std::memset(to, 0, expected.size());
  return right && std::memcmp(room.data(), room.data() + 1, room.size() - 1) == 0;
}

// A tensor of random bytes that ends at a guard page, and its plain form.
class SentTensor {
 public:
  SentTensor(const Layout& layout, std::mt19937_64& random)
      : geometry(geometry_of(layout)),
        source(geometry.padded_bytes),
        target(geometry.packed_bytes),
        bytes(filled(source.bytes().last(geometry.padded_bytes), random)),
        reference(layout, bytes) {}

  const Geometry geometry;
  const GuardedPages source;
  const GuardedPages target;
  const std::span<const std::byte> bytes;
  const ReferenceStrip reference;

 private:
  static std::span<std::byte> filled(std::span<std::byte> room, std::mt19937_64& random) {
    fill_randomly(room, random);
    return room;
  }
};

TEST(Strip, EveryKernelMatchesTheReferenceOnRandomLayoutsAndChunks) {
  const auto methods = strip_methods();
  for (std::uint64_t seed = 0; seed < random_layouts; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const Layout layout = random_strip_layout(random);
    const SentTensor sent(layout, random);
    const auto& plain = sent.reference.plain;
    ASSERT_EQ(sent.reference.sent_bytes, padded_bytes(layout));
    ASSERT_EQ(plain.size(), packed_bytes(layout));
    ASSERT_EQ(sent.reference.shards, sent.geometry.shards());
    ASSERT_EQ(sent.geometry.packed(), !layout.tiled && std::ranges::equal(sent.bytes, plain));

    const auto is_plain = [&](auto strip_one) {
      return writes_only(plain, sent.target, random, [&](std::byte* to) {
        in_random_chunks(sent.bytes.size(), random, [&](std::size_t at, std::size_t size) {
          strip_one(to, sent.bytes.subspan(at, size), at);
        });
      });
    };
    for (const auto& method : methods) {
      ASSERT_TRUE(is_plain([&](std::byte* to, auto chunk, std::size_t at) {
        strip_chunk(to, chunk, at, sent.geometry, method);
      })) << name_of(method);
    }
    ASSERT_TRUE(is_plain([&](std::byte* to, auto chunk, std::size_t at) {
      strip(to, chunk.data(), layout, at, chunk.size());
    }));
    ASSERT_TRUE(layout.tiled || is_plain([&](std::byte* to, auto chunk, std::size_t at) {
                  copy_pages(to, chunk, at, sent.geometry, std::memcpy);
                }));

    const std::size_t row = random() % (layout.batches * layout.rows);
    const std::size_t column = random() % layout.columns;
    ASSERT_EQ(sent.bytes[sent.geometry.offset_of(row, column)],
              plain[(row * layout.columns + column) * layout.element_bytes]);
  }
}

TEST(Strip, EveryKernelMatchesTheReferenceAtEveryWidthAndSourceOffset) {
  const auto methods = strip_methods();
  std::mt19937_64 random(1);
  const auto check = [&](const Layout& layout) {
    const SentTensor sent(layout, random);
    const GuardedPages ring(sent.bytes.size() + line_bytes);
    const auto payload =
        ring.bytes().subspan(random() % 2 == 0 ? 16 : random() % line_bytes, sent.bytes.size());
    std::ranges::copy(sent.bytes, payload.begin());
    for (const auto& method : methods) {
      for (const auto source : {sent.bytes, std::span<const std::byte>(payload)}) {
        EXPECT_TRUE(writes_only(sent.reference.plain, sent.target, random,
                                [&](std::byte* to) { strip_chunk(to, source, 0, sent.geometry, method); }))
            << name_of(method) << ": " << layout.rows << "x" << layout.columns << " of "
            << layout.element_bytes << " B, from " << source.data();
      }
    }
  };
  for (const std::size_t element : {1, 2, 4}) {
    // Each width of a narrow tensor, and then a step that meets each place in a line and in a block.
    for (std::size_t columns = 1; columns * element < 1300 && !HasFailure();
         columns += columns * element < 64 ? 1 : width_step) {
      const std::size_t rows = columns * element < 64 ? 65 : 33;
      check({.tiled = true, .element_bytes = element, .rows = rows, .columns = columns});
      check({.tiled = true,
             .element_bytes = element,
             .rows = rows,
             .columns = columns,
             .tile_rows = 16,
             .tile_columns = 16});
      check({.element_bytes = element,
             .rows = rows,
             .columns = columns,
             .pitch = std::bit_ceil(columns * element) << random() % 3});
    }
  }
}

TEST(Strip, TakesReadsThatLeaveOutTheLastRowsPadding) {
  std::mt19937_64 random(2);
  const Layout layout{.element_bytes = 4, .rows = 300, .columns = 250, .pitch = 1031};
  const SentTensor sent(layout, random);
  const GuardedPages one_read(7 * layout.pitch);
  EXPECT_TRUE(writes_only(sent.reference.plain, sent.target, random, [&](std::byte* to) {
    for (std::size_t row = 0; row < layout.rows; row += 6) {
      const auto read = one_read.bytes().last(5 * layout.pitch + 1000);
      std::memcpy(read.data(), &sent.bytes[row * layout.pitch], read.size());
      strip(to, read.data(), layout, row * layout.pitch, read.size());
    }
  }));
}

TEST(Gather, EveryKernelJoinsBlocksThatTouchGuardPages) {
  const auto methods = strip_methods();
  std::mt19937_64 random(3);
  const GuardedPages source(80000);
  fill_randomly(source.bytes(), random);
  for (const std::size_t bytes : {1, 63, 64, 65, 100, 127, 128, 1000, 4096, 4099, 65536, 70001}) {
    for (const std::size_t count : {std::size_t{1}, std::size_t{3}, (bytes < 64 ? 1000 : 300000) / bytes}) {
      const std::size_t spare = source.bytes().size() - bytes;
      std::vector<const void*> blocks;
      std::vector<std::byte> joined;
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t places[]{0, spare, random() % spare};
        const auto block = source.bytes().subspan(places[random() % 3], bytes);
        blocks.push_back(block.data());
        joined.insert(joined.end(), block.begin(), block.end());
      }
      const GuardedPages target(joined.size());
      ASSERT_TRUE(writes_only(joined, target, random,
                              [&](std::byte* to) { gather(to, blocks.data(), count, bytes); }))
          << count << " of " << bytes << " B";
      for (const auto& method : methods) {
        ASSERT_TRUE(bytes < line_bytes ||
                    writes_only(
                        joined, target, random,
                        [&](std::byte* to) {
                          method.kernel.join_rows(
                              to, {.starts = blocks.data(), .count = count, .bytes = bytes}, method.tuning);
                        }))
            << name_of(method) << ": " << count << " of " << bytes << " B";
      }
    }
  }
  gather(nullptr, nullptr, 0, 4096);
  gather(nullptr, nullptr, 5, 0);
}

TEST(Strip, EveryKernelInterleavesRows) {
  std::mt19937_64 random(5);
  for (std::size_t bytes = line_bytes; bytes < 300; bytes += 1 + random() % 16) {
    const std::size_t across = 1 + random() % 3;
    const std::size_t count = 1 + random() % 5;
    const std::size_t pitch = bytes + random() % 2 * 24;
    const std::size_t tensor_bytes = (count - 1) * pitch + bytes;
    const GuardedPages source(2 * tensor_bytes);
    fill_randomly(source.bytes(), random);
    // The first row of one and the last row of the next touch the guard pages.
    const std::byte* const starts[]{source.bytes().data(), source.bytes().last(tensor_bytes).data(),
                                    &source.bytes()[7]};
    std::vector<std::byte> expected(count * across * bytes);
    for (std::size_t i = 0; i < count * across; ++i)
      std::memcpy(&expected[i * bytes], starts[i % across] + i / across * pitch, bytes);
    const GuardedPages target(expected.size());
    for (const StripMethod& method : strip_methods()) {
      const auto interleave = [&](std::byte* to) {
        method.kernel.interleave_rows(to, {starts, across, 0, pitch, count, bytes}, method.tuning);
      };
      EXPECT_TRUE(writes_only(expected, target, random, interleave)) << name_of(method) << ", " << bytes;
    }
  }
}

TEST(Strip, NeverPicksWhatTheCpuLacks) {
  const auto kinds = {CpuKind::zen3,     CpuKind::zen4,        CpuKind::zen5,
                      CpuKind::ice_lake, CpuKind::other_intel, CpuKind::other};
  for (const char* disabled : {"", "avx512", "avx2,avx512"}) {
    setenv("READBENCH_DISABLE_ISA", disabled, 1);
    for (const auto kind : kinds) {
      const Isa isa = large_strip_rule(kind).kernel.isa;
      EXPECT_TRUE(isa_usable(isa)) << isa_name(isa);
    }
  }
  unsetenv("READBENCH_DISABLE_ISA");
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
