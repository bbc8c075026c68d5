// What every Device must do.
#include <random>

#include "base/units.hpp"
#include "dispatch/backends/subject.hpp"
#include "kernels/geometry.hpp"

namespace readbench {
namespace {

class Conformance : public DeviceTest {
 protected:
  // The reference is Geometry::offset_of, which shares no code with the device kernels.
  void expect_packed(const Layout& layout, Mode mode, std::size_t pieces) {
    const Geometry geometry = geometry_of(layout);
    SCOPED_TRACE(testing::Message() << (layout.tiled ? "tiled " : "row-major ") << layout.batches << "x"
                                    << layout.rows << "x" << layout.columns << " of " << layout.element_bytes
                                    << " B, shards of " << layout.shard_rows << "x" << layout.shard_columns
                                    << ", aligned to " << layout.alignment);
    load(geometry.padded_bytes);
    Bytes packed;
    for (std::size_t i = 0; i < layout.batches * layout.rows * layout.columns; ++i) {
      const auto* element = &memory.at(geometry.offset_of(i / layout.columns, i % layout.columns));
      packed.insert(packed.end(), element, element + layout.element_bytes);
    }
    const std::size_t piece_bytes = divide_up(packed.size(), pieces);
    auto extents = shards(divide_up(packed.size(), piece_bytes), piece_bytes, piece_bytes);
    extents.back().row_bytes = packed.size() - extents.back().offset;
    expect_read({.extents = extents, .mode = mode, .pack = &layout}, packed);
  }
};

TEST_F(Conformance, DescribesItself) {
  const DeviceInfo& info = device->info();
  EXPECT_THAT(info.name, testing::StartsWith(subject().backend));
  EXPECT_THAT(info.modes, testing::IsSupersetOf({Mode::per_core, Mode::batched, Mode::gather}));
  EXPECT_EQ(info.real, subject().backend != "soft");
}

TEST_F(Conformance, DeliversShardsInEveryMode) {
  load(64 * 11'000);
  const auto extents = shards(64, 10'560, 11'000);
  for (const Mode mode : device->info().modes) expect_read({.extents = extents, .mode = mode});
}

TEST_F(Conformance, DeliversExtentsOfAnySizeAlignmentAndPlace) {
  std::mt19937_64 random(5);
  for (const std::size_t longest : {1, 17, 300, 70'000}) {
    for (const std::size_t unit : {1, 2, 4, 8, 16}) {
      load(200'000);
      std::vector<Extent> extents(1 + random() % 40);
      std::size_t total = 0;
      for (Extent& extent : extents) {
        extent = {.offset = random() % 100'000 / unit * unit,
                  .target_offset = total,
                  .row_bytes = round_up(1 + random() % longest, unit)};
        total += extent.row_bytes;
      }
      extents.back().row_bytes += unit - 1;
      for (const Mode mode : device->info().modes) expect_read({.extents = extents, .mode = mode});
    }
  }
}

TEST_F(Conformance, DeliversTheFirstAndTheLastByte) {
  load(4097);
  const std::vector<Extent> extents{{.offset = 4096, .row_bytes = 1}, {.target_offset = 1, .row_bytes = 1}};
  for (const Mode mode : device->info().modes) expect_read({.extents = extents, .mode = mode});
}

TEST_F(Conformance, DeliversOneLargeExtent) {
  load(5 * mib + 3);
  const auto extents = shards(1, memory.size(), 0);
  for (const Mode mode : device->info().modes) expect_read({.extents = extents, .mode = mode});
}

TEST_F(Conformance, DeliversThousandsOfSmallExtents) {
  load(4096 * 64);
  const auto extents = shards(4096, 33, 64);
  for (const Mode mode : device->info().modes) expect_read({.extents = extents, .mode = mode});
}

TEST_F(Conformance, DeliversWhatWasLoadedLast) {
  for (const Mode mode : device->info().modes) {
    for (const std::size_t shard_bytes : {1000, 1000, 50'000, 10}) {
      load(8 * shard_bytes);
      const auto extents = shards(8, shard_bytes, shard_bytes);
      expect_read({.extents = extents, .mode = mode});
    }
  }
}

TEST_F(Conformance, FollowsExtentsThatChangedInPlace) {
  load(10'000);
  for (const Mode mode : device->info().modes) {
    auto extents = shards(4, 100, 200);
    expect_read({.extents = extents, .mode = mode});
    extents[2].offset = 5000;
    expect_read({.extents = extents, .mode = mode});
  }
}

TEST_F(Conformance, TakesRequestsInTurnWithoutReserving) {
  load(10'000);
  const auto few = shards(2, 100, 200);
  const auto many = shards(9, 1000, 1100);
  for (const Mode mode : device->info().modes) {
    for (const auto* extents : {&few, &many, &few}) {
      const Bytes wanted = delivered(memory, *extents);
      Assembler sink(wanted.size());
      read_until_landed(*device, {.extents = *extents, .mode = mode}, sink);
      EXPECT_TRUE(same_bytes(sink.bytes, wanted));
    }
  }
}

TEST_F(Conformance, CountsCommandsAndDoorbells) {
  load(6400);
  const auto extents = shards(64, 100, 100);
  const auto counts = [&](Mode mode) {
    const Counters counters = expect_read({.extents = extents, .mode = mode});
    return std::pair(counters.commands, counters.doorbells);
  };
  EXPECT_THAT(counts(Mode::per_core), testing::Pair(64U, 64U));
  EXPECT_THAT(counts(Mode::batched), testing::Pair(64U, 1U));
  EXPECT_THAT(counts(Mode::gather), testing::Pair(device->info().real ? 2U : 1U, 1U));
  if (device->info().supports(Mode::batch_api)) {
    EXPECT_THAT(counts(Mode::batch_api), testing::Pair(64U, 1U));
  }
  EXPECT_EQ(device->collect().commands, 0U);
}

TEST_F(Conformance, MakesAnEmptyLaunchWithNothingLoaded) {
  for (const Mode mode : device->info().modes) {
    const Counters counters = expect_read({.mode = mode});
    EXPECT_EQ(counters.commands, 1U);
    EXPECT_EQ(counters.doorbells, 1U);
  }
}

TEST_F(Conformance, PacksNarrowTilesInEveryMode) {
  const Layout layout{.tiled = true, .element_bytes = 2, .rows = 8 * 160, .shard_rows = 160, .alignment = 32};
  for (const Mode mode : device->info().modes) expect_packed(layout, mode, 8);
}

TEST_F(Conformance, PacksInTheWidestWords) {
  for (const bool tiled : {false, true}) {
    expect_packed({.tiled = tiled,
                   .element_bytes = 4,
                   .batches = 3,
                   .rows = 200,
                   .columns = 168,
                   .shard_rows = 96,
                   .shard_columns = 64,
                   .alignment = 512},
                  Mode::batched, 3);
  }
}

TEST_F(Conformance, PacksAnyLayout) {
  std::mt19937_64 random(7);
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    const bool tiled = random() % 2 == 0;
    const std::size_t step = std::size_t{1} << random() % 5;
    const auto shard_side = [&](std::size_t unit) { return random() % 4 * (tiled ? tile_side : unit); };
    const Layout layout{.tiled = tiled,
                        .element_bytes = std::size_t{1} << random() % 3,
                        .batches = 1 + random() % 3,
                        .rows = 1 + random() % 70,
                        .columns = round_up(1 + random() % 100, step),
                        .shard_rows = shard_side(7),
                        .shard_columns = shard_side(3 * step),
                        .alignment = std::size_t{1} << random() % (tiled ? 14 : 8)};
    expect_packed(layout, Mode::batched, 1 + random() % 4);
  }
}

}  // namespace
}  // namespace readbench
