#include <cstring>
#include <string>
#include <tuple>
#include <vector>

#include "scenario/device_image.hpp"
#include "scenario/presets.hpp"
#include "scenario/read_plan.hpp"
#include "scenario/shape_text.hpp"
#include "scenario/workload_name.hpp"
#include "support/errors.hpp"
#include "support/workloads.hpp"

namespace readbench {
namespace {

std::size_t moved_by(const std::string& name) { return parse_workload(name).geometry().padded_bytes; }

TEST(Workload, KnownByteCounts) {
  const Workload unet = parse_workload("unet-shallow");
  EXPECT_EQ(unet.geometry().padded_bytes, 21626880);
  EXPECT_EQ(unet.useful_bytes(), 675840);
  EXPECT_THAT(shard_extents(unet),
              testing::AllOf(testing::SizeIs(64), testing::Each(testing::Field(&Extent::row_bytes, 337920))));
  EXPECT_THAT(even_extents(675840, 64), testing::Each(testing::Field(&Extent::row_bytes, 10560)));
  EXPECT_EQ(moved_by("1x1x337920x1-bf16-row-a32-height-8x8"), 10813440);
  EXPECT_EQ(moved_by("1x1x337920x1-bf16-row-a64-height-8x8"), 21626880);
  EXPECT_EQ(moved_by("1x1x33x33-bf16-tile-a32-height-1x1"), 8192);
  EXPECT_EQ(moved_by("3x1x1x1000-f32-tile-a32-interleaved-8x8"), 393216);
  EXPECT_EQ(moved_by("64x64-bfloat8_b-tile-a32-height-8x8"), 4 * 1088);
  EXPECT_EQ(moved_by("64x64-bfloat4_b-tile-a64-height-8x8"), 4 * 576);
}

TEST(Workload, ShortShardsAndIdleCores) {
  // Five rows of tiles on four cores: two, two, one and none.
  const auto extents = shard_extents(parse_workload("160x32-bf16-tile-a32-height-4x1"));
  ASSERT_EQ(extents.size(), 3);
  EXPECT_EQ(extents[2].row_bytes, 2048);
  EXPECT_EQ(parse_workload("32x100-bf16-tile-a32-width-8x1").commands(), 4);
  EXPECT_EQ(shard_extents(parse_workload("160x3200-bf16-tile-a32-interleaved-8x8")).size(), 1);
  EXPECT_EQ(shard_extents(parse_workload("128x96-bf16-tile-a32-block-3x2")).size(), 6);
}

TEST(Workload, WasteIsSplitByItsCause) {
  // Three tiles on two cores, so the second has an empty one.
  const Waste tiled = waste_of(parse_workload("30x90-bf16-tile-a32-width-2x1"));
  EXPECT_EQ(std::tuple(tiled.tile_bytes, tiled.shard_bytes, tiled.page_bytes),
            std::tuple(3 * 2048 - 30 * 90 * 2, 2048, 0));
  // Seven columns on two cores are four each, in pages of 32 B.
  const Waste rows = waste_of(parse_workload("10x7-bf16-row-a32-width-2x1"));
  EXPECT_EQ(std::tuple(rows.tile_bytes, rows.shard_bytes, rows.page_bytes), std::tuple(0, 10 * 2, 20 * 24));
}

TEST(Workload, OneThatCannotExistNamesTheNearestThatCan) {
  const auto refusal = [](const std::string& name) {
    return error_text<UsageError>([&] { parse_workload(name); });
  };
  EXPECT_THAT(refusal("32x32-bf16-tile-a33-height-1x1"), testing::HasSubstr("--align 32"));
  EXPECT_THAT(refusal("32x32-bf16-tile-a60-height-1x1"), testing::HasSubstr("--align 64"));
  EXPECT_THAT(refusal("32x32-bfloat8_b-row-a32-height-1x1"), testing::HasSubstr("--layout tile"));
  EXPECT_THAT(refusal("4294967296x4294967296x4294967296x1x1-bf16-tile-a32-height-1x1"),
              testing::HasSubstr("2^56"));
  EXPECT_THAT(refusal("resnet"), testing::HasSubstr("unet-shallow"));
}

TEST(Workload, ShapesAsPeopleTypeThem) {
  for (const char* text :
       {"1x1x337920x1", "1X1X337,920X1", "[1, 1, 337920, 1]", "(1,1,337920,1)", "1,1,337920,1",
        "1×1×337920×1", "ttnn.Shape([1, 1, 337920, 1[32]])", "(1, 1, 337920, 1,)"}) {
    EXPECT_THAT(parse_shape(text), testing::ElementsAre(1, 1, 337920, 1)) << text;
  }
  for (const char* text : {"", "0x4", "-1x4", "4x", "4.5x2", "337,920", "[1, 2", "4x[", "1x1x1x1x1x1x1x1x1"})
    EXPECT_THROW(parse_shape(text), UsageError) << text;
}

TEST(Workload, RandomOnesKeepTheirNamesAndTheirBytes) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const Workload workload = random_workload(random);
    SCOPED_TRACE(workload_name(workload));
    ASSERT_EQ(parse_workload(workload_name(workload)), workload);
    const DeviceImage tensor(workload);
    const Geometry& geometry = tensor.geometry();
    const Waste waste = waste_of(workload);
    ASSERT_EQ(waste.tile_bytes + waste.shard_bytes + waste.page_bytes + workload.useful_bytes(),
              workload.moved_bytes());
    ASSERT_LE(geometry.shards(), workload.grid.cores());
    ASSERT_EQ(shard_extents(workload).size(), workload.commands());
    if (workload.scattered) continue;

    const ReferenceStrip reference(geometry.layout, tensor.image());
    ASSERT_EQ(std::tuple(reference.sent_bytes, reference.shards),
              std::tuple(tensor.image().size(), geometry.shards()));
    ASSERT_EQ(tensor.check_packed(reference.plain), workload.useful_bytes());
    std::vector<std::byte> pitched(reference.plain.size());
    std::size_t moved = 0;
    for (const auto& extent : pitched_extents(geometry).value_or(std::vector<Extent>{})) {
      moved += extent.bytes();
      for (std::size_t row = 0; row < extent.rows; ++row) {
        std::memcpy(&pitched.at(extent.target_offset + row * extent.target_pitch),
                    &tensor.image()[extent.offset + row * extent.pitch], extent.row_bytes);
      }
    }
    ASSERT_EQ(moved, pitched.size());
    ASSERT_TRUE(pitched == reference.plain);
  }
}

TEST(Workload, CopiesOfEqualPitchAreJoined) {
  const auto copies = [](const std::string& name) {
    return pitched_extents(parse_workload(name).geometry()).value_or(std::vector<Extent>{}).size();
  };
  for (const char* name : {"2048x750-f32-dense-p4096-r2048", "2048x750-f32-dense-r2048",
                           "2048x750-f32-row-a4096-height-64x32", "1x700-u8-row-a32-width-7x1"})
    EXPECT_EQ(copies(name), 1) << name;
  EXPECT_EQ(copies("unet-shallow"), 32);  // one for each row of a tile
}

TEST(Workload, EveryPresetCanExistAndKeepsItsName) {
  for (const auto& preset : presets()) {
    EXPECT_GE(preset.workload.moved_bytes(), preset.workload.useful_bytes());
    EXPECT_EQ(workload_name(parse_workload(preset.name)), preset.name);
  }
}

TEST(Workload, ScatteredBlocksAreNoNeighbours) {
  const auto extents = shard_extents(find_preset("kv-cache", "").workload);
  for (std::size_t i = 1; i < extents.size(); ++i)
    EXPECT_NE(extents[i].offset, extents[i - 1].offset + extents[i - 1].row_bytes);
}

}  // namespace
}  // namespace readbench
