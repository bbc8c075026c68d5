#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "readback/conversion_check.hpp"
#include "readback/plain_conversion.hpp"
#include "readbench/convert.hpp"
#include "scenario/workload_name.hpp"
#include "support/errors.hpp"
#include "support/rig.hpp"
#include "support/workloads.hpp"

namespace readbench {
namespace {

TEST(HostType, IsNeededPossibleOrNeither) {
  EXPECT_EQ(conversion_of(Dtype::bf8_b, HostType::unchanged), ConversionNeed::none);
  EXPECT_EQ(conversion_of(Dtype::f32, HostType::f32), ConversionNeed::none);
  EXPECT_EQ(conversion_of(Dtype::bf4_b, HostType::bf16), ConversionNeed::needed);
  EXPECT_EQ(conversion_of(Dtype::u16, HostType::bf16), ConversionNeed::impossible);
}

TEST(HostType, EveryStrategyDeliversTheSameValues) {
  constexpr std::array types{Dtype::bf16, Dtype::f32, Dtype::bf8_b, Dtype::bf4_b};
  for (std::uint64_t seed = 0; seed < 64; ++seed) {
    std::mt19937_64 random(seed);
    const Workload workload = random_tensor(random, types.at(seed % 4));
    const bool to_f32 = workload.encoded() ? random() % 2 == 0 : workload.dtype == Dtype::bf16;
    const HostType to = to_f32 ? HostType::f32 : HostType::bf16;
    SoftDevice device(small_rings(workload, random), Pages::small, test_node());
    const Layout layout = workload.geometry().layout;
    std::size_t ran = 0;
    for (const auto strategy : {Strategy::padded, Strategy::strip_after, Strategy::strip_fused,
                                Strategy::device_packed, Strategy::direct}) {
      const Mode mode = device.info().modes.at(random() % 3);
      if (why_unsupported(workload, strategy, mode, device.info(), to)) continue;
      SCOPED_TRACE(workload_name(workload) + " " + strategy_names(strategy) + " " + host_type_names(to));
      Rig rig(device, workload, strategy, mode, Dest::reused, std::memcpy, to);
      ASSERT_EQ(rig.run(), layout.batches * layout.rows * layout.columns * (to_f32 ? 4 : 2));
      ++ran;
    }
    ASSERT_GE(ran, workload.encoded() ? 2 : 3);
  }
}

TEST(HostType, OneWrongBitFailsTheCheck) {
  for (const char* name : {"5x40-bfloat4_b-tile-a32-height-1x1", "5x40-bf16-dense-p99"}) {
    const Workload workload = parse_workload(name);
    SoftDevice device(RingSizes::for_workload(workload), Pages::small, test_node());
    Rig rig(device, workload, Strategy::strip_fused, Mode::per_core, Dest::reused, std::memcpy,
            HostType::f32);
    ASSERT_EQ(rig.run(), 800);
    rig.output.bytes()[796] ^= std::byte{1};
    EXPECT_THAT(error_text<Failure>([&] { check_converted(rig.output.bytes(), HostType::f32, rig.tensor); }),
                testing::HasSubstr("offset 796:"));
  }
}

// The test pattern has no small exponent and no positive value, so these are held to the library instead.
TEST(PlainConversion, UnpacksEveryExponentAndByte) {
  // Tiles of one row of one face, so that the order of the tiles is the order of the values.
  const Workload workload = parse_workload("4096x16-bfloat8_b-tile-a16-interleaved-8x8-t1x16");
  const Geometry geometry = workload.geometry();
  std::vector<std::byte> tiles(geometry.padded_bytes);
  for (std::size_t value = 0; value < 65536; ++value) {
    tiles[value / 16 * 32] = static_cast<std::byte>(value / 256);
    tiles[value / 16 * 32 + 16 + value % 16] = static_cast<std::byte>(value);
  }
  std::vector<std::byte> plain(std::size_t{65536} * 4);
  auto expected = plain;
  unpack_tiles(plain.data(), HostType::f32, tiles, workload.dtype, geometry);
  decode(expected.data(), Type::f32, tiles.data(), Type::bfloat8_b, geometry.layout);
  EXPECT_TRUE(plain == expected);
}

TEST(PlainConversion, RoundsATieToEvenAndKeepsANan) {
  const std::array<std::uint32_t, 5> floats{0x3F808000, 0x3F818000, 0x3F808001, 0x7F7FFFFF, 0xFF800001};
  std::array<std::uint16_t, 5> rounded{};
  convert_values(std::as_writable_bytes(std::span(rounded)).data(), HostType::bf16,
                 std::as_bytes(std::span(floats)));
  EXPECT_THAT(rounded, testing::ElementsAre(0x3F80, 0x3F82, 0x3F81, 0x7F80, 0x7FC0));
}

}  // namespace
}  // namespace readbench
