#include <gmock/gmock.h>

#include "scenario/reshape.hpp"
#include "scenario/workload_name.hpp"

namespace readbench {
namespace {

LinkRate link_of(const std::string& name, bool pinned = false) {
  return parse_workload(name).link_rate(pinned).value_or(LinkRate{});
}

TEST(Card, TheLinksRateFollowsThePaddedPage) {
  EXPECT_FALSE(parse_workload("unet-shallow").link_rate());
  EXPECT_DOUBLE_EQ(link_of("8x16-bf16-row-a32-interleaved-8x8-wormhole-dram").bytes_a_second, 0.88e9);
  EXPECT_DOUBLE_EQ(link_of("8x16-bf16-row-a64-interleaved-8x8-blackhole-dram").bytes_a_second, 3.09e9);
  EXPECT_DOUBLE_EQ(link_of("8x8-bf16-tile-a16-height-8x8-wormhole-l1").bytes_a_second, 9.34e9);
  EXPECT_DOUBLE_EQ(link_of("8x8-bf16-tile-a32-height-8x8-wormhole_remote-dram").bytes_a_second, 5.35e9);
  EXPECT_DOUBLE_EQ(link_of("8x8-bf16-tile-a32-height-8x8-wormhole-dram", true).bytes_a_second, 13.65e9);
}

TEST(Card, ARateThatIsNotPublishedSaysSo) {
  const auto small = link_of("8x8-bf16-row-a16-interleaved-8x8-wormhole-l1");
  EXPECT_DOUBLE_EQ(small.bytes_a_second, 0.60e9);
  EXPECT_THAT(small.source, testing::EndsWith("32 B pages of Wormhole's L1, scaled to 16 B"));
  const auto midway = link_of("8x48-bf16-row-a32-interleaved-8x8-wormhole-dram");
  EXPECT_DOUBLE_EQ(midway.bytes_a_second, 96 / ((64 / 1.68e9 + 128 / 3.08e9) / 2));
  const auto large = link_of("8x8-f32-tile-a32-interleaved-8x8-wormhole-dram");
  EXPECT_DOUBLE_EQ(large.bytes_a_second, 9.59e9);
  EXPECT_THAT(large.source, testing::HasSubstr("2,048 B pages"));
}

TEST(Reshape, LargerPagesHoldTheSameBytes) {
  const auto reshaped = [](const std::string& name) {
    const auto larger = in_larger_pages(parse_workload(name));
    return larger ? workload_name(*larger) : "none";
  };
  EXPECT_EQ(reshaped("262144x16-bf16-row-a32-interleaved-8x8"), "1x1x4096x1024-bf16-row-a32-interleaved-8x8");
  EXPECT_EQ(reshaped("4096x2-bf16-row-a16-height-2x2-s1024x2"), "1x1x8x1024-bf16-row-a16-height-2x2");
  EXPECT_EQ(reshaped("32x1-u32-row-a32-interleaved-8x8"), "1x1x1x32-u32-row-a32-interleaved-8x8");
  for (const char* name :
       {"unet-shallow", "unet-2025", "kv-cache", "nv12-1080p", "65537x1-u8-row-a32-height-1x1"})
    EXPECT_EQ(reshaped(name), "none") << name;
}

}  // namespace
}  // namespace readbench
