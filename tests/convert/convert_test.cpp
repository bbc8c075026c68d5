#include "readbench/convert.hpp"

#include <gtest/gtest.h>

#include <cfenv>
#include <cstring>

#include "convert/conversion.hpp"
#include "convert/random_cases.hpp"
#include "convert/reference.hpp"
#include "support/guarded.hpp"

namespace readbench {

const TileKernels& wide_vector_tiles();

namespace {

template <class Check>
void with_every_method(const Layout& layout, Type device, Type host, Check check) {
  Conversion conversion(layout, device, host);
  std::vector<const TileKernels*> all;
  for (const TileKernels* kernels : all_tile_kernels()) {
    if (isa_usable(kernels->isa)) all.push_back(kernels);
  }
#ifdef READBENCH_WIDE_VECTORS
  all.push_back(&wide_vector_tiles());
#endif
  for (const TileKernels* kernels : all) {
    for (const bool streaming : {false, true}) {
      SCOPED_TRACE(testing::Message() << type_name(device) << " and " << type_name(host) << ", "
                                      << isa_name(kernels->isa) << (streaming ? ", streaming" : ""));
      conversion.kernels = kernels;
      conversion.streams_to_host = conversion.streams_to_device = streaming;
      check(conversion);
    }
  }
}

// Each chunk ends at an inaccessible page, and is gone by the time that the next one comes.
void decode_in_chunks(std::byte* to, std::span<const std::byte> sent, std::size_t most,
                      const Conversion& conversion, std::mt19937_64& random) {
  const GuardedPages ring(most);
  for (std::size_t at = 0; at < sent.size();) {
    const auto chunk = ring.bytes().last(std::min(sent.size() - at, random() % (most + 1)));
    std::memcpy(chunk.data(), sent.data() + at, chunk.size());
    decode_chunk(to, chunk, at, conversion);
    std::memset(chunk.data(), 0x5a, chunk.size());
    at += chunk.size();
  }
}

TEST(Decode, MatchesTheReferenceOnRandomLayoutsAndChunks) {
  for (std::uint64_t seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const Type device = all_types[seed % 4];
    const Type host = host_types[seed / 4 % 2];
    const Layout layout = any_layout(random, device);
    const Placed sent(device_bytes(layout, device), random);
    fill_with_any_bytes(sent.bytes, random);
    const auto expected = reference_decode(host, sent.bytes, device, layout);
    with_every_method(layout, device, host, [&](const Conversion& conversion) {
      const Placed plain(host_bytes(layout, host), random);
      decode_chunk(plain.bytes.data(), sent.bytes, 0, conversion);
      EXPECT_TRUE(plain.holds_only(expected));
      decode_in_chunks(plain.bytes.data(), sent.bytes, 100 + random() % 40000, conversion, random);
      EXPECT_TRUE(plain.holds_only(expected));
    });
  }
}

TEST(Encode, MatchesTheReferenceOnRandomLayouts) {
  for (std::uint64_t seed = 0; seed < seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const Type device = all_types[seed % 4];
    const Type host = host_types[seed / 4 % 2];
    const Layout layout = any_layout(random, device);
    const Placed plain(host_bytes(layout, host), random);
    fill_with_hard_values(plain.bytes, host, random);
    const auto expected = reference_encode(device, plain.bytes, host, layout);
    with_every_method(layout, device, host, [&](const Conversion& conversion) {
      const Placed sent(device_bytes(layout, device), random);
      encode_all(sent.bytes.data(), plain.bytes.data(), conversion);
      EXPECT_TRUE(sent.holds_only(expected));
    });
  }
}

void expect_decodes(std::span<const std::byte> sent, Type device, const Layout& layout) {
  std::mt19937_64 random(1);
  for (const Type host : host_types) {
    const auto expected = reference_decode(host, sent, device, layout);
    with_every_method(layout, device, host, [&](const Conversion& conversion) {
      const Placed plain(expected.size(), random);
      decode_chunk(plain.bytes.data(), sent, 0, conversion);
      EXPECT_TRUE(plain.holds_only(expected));
    });
  }
}

// Each tile has one exponent, and each byte at both an even and an odd place.
TEST(Decode, EveryBlockValueUnderEveryExponentInAnyRoundingMode) {
  const Layout layout{.tiled = true, .rows = 32, .columns = 256 * 32};
  for (const Type device : {Type::bfloat8_b, Type::bfloat4_b}) {
    std::vector<std::byte> sent(device_bytes(layout, device));
    const std::size_t tile = sent.size() / 256;
    for (std::size_t i = 0; i < sent.size(); ++i) {
      const std::size_t at = i % tile;
      sent[i] = static_cast<std::byte>(at < 64 ? i / tile : at + (at - 64) / 256);
    }
    std::fesetround(device == Type::bfloat8_b ? FE_DOWNWARD : FE_UPWARD);
    expect_decodes(sent, device, layout);
    std::fesetround(FE_TONEAREST);
  }
}

TEST(Decode, EveryUpperHalfOfAnF32BesideEachKindOfLowerHalf) {
  std::vector<std::uint32_t> values;
  for (std::uint32_t upper = 0; upper < 0x10000; ++upper) {
    for (const std::uint32_t lower : {0, 0x7fff, 0x8000, 0x8001}) values.push_back(upper << 16 | lower);
  }
  expect_decodes(std::as_bytes(std::span(values)), Type::f32, {.tiled = true, .rows = 512, .columns = 512});
}

TEST(Decode, ByteByByte) {
  std::mt19937_64 random(2);
  for (const Type device : all_types) {
    for (const Type host : host_types) {
      for (const Layout& layout : {Layout{.tiled = true, .rows = 18, .columns = 17},
                                   {.tiled = is_block(device), .rows = 3, .columns = 35, .tile_rows = 2}}) {
        std::vector<std::byte> sent(device_bytes(layout, device));
        fill_with_hard_values(sent, Type::f32, random);
        const Placed plain(host_bytes(layout, host), random);
        for (std::size_t at = 0; at < sent.size(); ++at) {
          const std::byte one = sent[at];
          decode(plain.bytes.data(), host, &one, device, layout, at, 1);
        }
        EXPECT_TRUE(plain.holds_only(reference_decode(host, sent, device, layout)));
      }
    }
  }
}

TEST(Decode, WholePagesMayComeInAnyOrder) {
  std::mt19937_64 random(3);
  const Layout layout{.tiled = true, .rows = 70, .columns = 1000, .shard_columns = 160};
  std::vector<std::byte> sent(device_bytes(layout, Type::bfloat8_b));
  fill_with_any_bytes(sent, random);
  const Placed plain(host_bytes(layout, Type::f32), random);
  constexpr std::size_t chunk = 3 * 1088;
  for (std::size_t end = sent.size(); end > 0; end -= chunk)
    decode(plain.bytes.data(), Type::f32, &sent[end - chunk], Type::bfloat8_b, layout, end - chunk, chunk);
  EXPECT_TRUE(plain.holds_only(reference_decode(Type::f32, sent, Type::bfloat8_b, layout)));
}

TEST(Convert, KnownValuesGoThereAndBack) {
  const Layout layout{.tiled = true, .rows = 1, .columns = 5};
  const std::vector<float> values{1.5F, -0.25F, 1.999F, 0.0234375F, -0.001F};
  std::vector<std::uint8_t> sent(device_bytes(layout, Type::bfloat8_b));
  encode(sent.data(), Type::bfloat8_b, values.data(), Type::f32, layout);
  EXPECT_EQ(sent[0], 127);
  EXPECT_EQ(std::vector(&sent[64], &sent[69]), (std::vector<std::uint8_t>{96, 0x80 | 16, 127, 2, 0}));
  std::vector<float> back(values.size());
  decode(back.data(), Type::f32, sent.data(), Type::bfloat8_b, layout);
  EXPECT_EQ(back, (std::vector{1.5F, -0.25F, 127 / 64.0F, 2 / 64.0F, 0.0F}));
}

TEST(Convert, TilesTakeWhatTheyDoInTtMetal) {
  EXPECT_EQ(device_bytes({.tiled = true}, Type::f32), 4096);
  EXPECT_EQ(device_bytes({.tiled = true}, Type::bf16), 2048);
  EXPECT_EQ(device_bytes({.tiled = true}, Type::bfloat8_b), 1088);
  EXPECT_EQ(device_bytes({.tiled = true}, Type::bfloat4_b), 576);
  EXPECT_EQ(device_bytes({.tiled = true, .tile_rows = 1}, Type::bf16), 64);
  EXPECT_EQ(device_bytes({.tiled = true, .tile_rows = 16}, Type::bfloat8_b), 544);
}

TEST(Convert, RefusesWhatCannotExist) {
  std::byte one{};
  EXPECT_THROW(device_bytes({}, Type::bfloat8_b), std::invalid_argument);
  EXPECT_THROW(device_bytes({.rows = 0}, Type::f32), std::invalid_argument);
  EXPECT_THROW(device_bytes({.tiled = true, .tile_rows = 3}, Type::bfloat4_b), std::invalid_argument);
  EXPECT_THROW(decode(&one, Type::bfloat8_b, &one, Type::bf16, {.tiled = true}), std::invalid_argument);
  EXPECT_THROW(encode(&one, Type::bf16, &one, Type::bfloat4_b, {.tiled = true}), std::invalid_argument);
  EXPECT_THROW(decode(&one, Type::f32, &one, Type::bf16, {}, 2, 1), std::invalid_argument);
  EXPECT_THROW(decode(&one, Type::f32, &one, Type::bf16, {}, 1, SIZE_MAX), std::invalid_argument);
}

}  // namespace
}  // namespace readbench
