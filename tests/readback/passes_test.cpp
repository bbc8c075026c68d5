#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <functional>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "host/affinity.hpp"
#include "readback/mesh_readback.hpp"
#include "readback/ttnn_loops.hpp"
#include "scenario/workload_name.hpp"
#include "support/errors.hpp"
#include "support/rig.hpp"
#include "support/workloads.hpp"

namespace readbench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

ReadSteps soft_steps(const Workload& workload, StripPass strip, HostType to = HostType::unchanged,
                     Strategy strategy = Strategy::strip_after) {
  return steps_for(workload, strategy, Mode::per_core, SoftDevice::description(), to, strip);
}

// The size and kind of each buffer that follows the read.
auto buffers_after_read(const std::string& name, StripPass strip, HostType to = HostType::unchanged) {
  const Workload workload = parse_workload(name);
  const PassPlan plan = plan_passes(workload, soft_steps(workload, strip, to));
  std::vector<std::pair<std::size_t, std::string>> buffers;
  for (const auto* passes : {&plan.each, &plan.joined}) {
    for (const Pass& pass : *passes)
      buffers.emplace_back(pass.result_bytes, pass.dest ? dest_names(*pass.dest) : "own");
  }
  return buffers;
}

TEST(PassPlan, TtnnFillsAVectorForEachStepAndTorchConvertsLast) {
  const auto buffers = [](const std::string& tensor, HostType to = HostType::unchanged) {
    return buffers_after_read(tensor + "-a32-interleaved-8x8", StripPass::ttnn, to);
  };
  EXPECT_THAT(buffers("64x64-bf16-tile"), ElementsAre(Pair(8192, "vector")));
  EXPECT_THAT(buffers("40x3-bf16-tile", HostType::f32),
              ElementsAre(Pair(4096, "vector"), Pair(240, "vector"), Pair(480, "malloc")));
  EXPECT_THAT(buffers("32x32-bfloat8_b-tile", HostType::f32),
              ElementsAre(Pair(4096, "vector"), Pair(4096, "vector")));
  EXPECT_THAT(buffers("40x3-bf16-row"), ElementsAre(Pair(240, "malloc")));
  EXPECT_THAT(buffers_after_read("video-4x8", StripPass::ttnn), ElementsAre(Pair(223948800, "vector")));
}

TEST(PassPlan, ToTorchMakesOnePooledResultUnlessItLeavesTheTensorToTtnn) {
  EXPECT_THAT(buffers_after_read("llm-logits-bfp8", StripPass::to_torch, HostType::f32),
              ElementsAre(Pair(32 * 128256 * 4, "pool")));
  EXPECT_THAT(buffers_after_read("llm-logits-1x8", StripPass::to_torch),
              ElementsAre(Pair(32 * 128256 * 2, "pool")));
  for (const char* name : {"32x64-bf16-tile-a32-interleaved-8x8", "unet-2025"})
    EXPECT_EQ(buffers_after_read(name, StripPass::to_torch), buffers_after_read(name, StripPass::ttnn));
}

TEST(PassPlan, OnlyATtnnTensorHasTtnnsPasses) {
  EXPECT_THAT(error_text<Unavailable>([] { soft_steps(parse_workload("nv12-1080p"), StripPass::ttnn); }),
              HasSubstr("--layout tile or row"));
}

// The test pattern has no small exponent and no positive value, so these are held to the library instead.
TEST(TtnnLoops, UnpackEveryExponentAndCode) {
  for (const auto& [name, bits, type] :
       {std::tuple("bfloat8_b", 8U, Type::bfloat8_b), {"bfloat4_b", 4U, Type::bfloat4_b}}) {
    // Tiles of one row of one face, so that the order of the tiles is the order of the values.
    const Geometry g =
        parse_workload(std::string("4096x16-") + name + "-tile-a16-interleaved-8x8-t1x16").geometry();
    std::vector<std::byte> tiles(g.padded_bytes);
    for (std::size_t tile = 0; tile < 4096; ++tile) {
      tiles[tile * g.page_stride] = static_cast<std::byte>(tile / 16);
      for (std::size_t i = 0; i < 2 * bits; ++i)
        tiles[tile * g.page_stride + 16 + i] = static_cast<std::byte>(tile * 2 * bits + i);
    }
    std::vector<std::byte> unpacked(std::size_t{65536} * 4);
    auto expected = unpacked;
    unpack_as_ttnn(unpacked.data(), tiles, bits, g);
    decode(expected.data(), Type::f32, tiles.data(), type, g.layout);
    EXPECT_TRUE(unpacked == expected) << name;
  }
}

// A mesh's readback with its own devices, tensors and buffers.
struct MeshRig {
  MeshRig(const Workload& workload, const ReadSteps& steps, RingSizes rings, Team* team = nullptr)
      : buffers(Dest::vector),
        readback(make_devices(workload, rings), steps, std::memcpy, plan_passes(workload, steps),
                 buffers.maker(), {team, allowed_cpus()}) {}

  std::vector<MeshDevice> make_devices(const Workload& workload, RingSizes rings) {
    std::vector<MeshDevice> all(workload.mesh.devices());
    for (auto& one : all)
      one = {&devices.emplace_back(rings, Pages::small, test_node()), &tensors.emplace_back(workload)};
    return all;
  }

  Stopwatch run() {
    readback.prepare(Pattern{}.next());
    Stopwatch watch(clock);
    readback.run(watch);
    return watch;
  }

  [[nodiscard]] std::span<std::byte> output() const { return buffers.made.front().bytes(); }

  Clock clock;
  std::deque<SoftDevice> devices;
  std::deque<DeviceImage> tensors;
  Buffers buffers;
  MeshReadback readback;
};

// Asks of each element of the joined tensor which device has it, and where.
std::vector<std::byte> reference_join(const Workload& workload, const std::deque<DeviceImage>& tensors) {
  std::vector<std::vector<std::byte>> parts;
  parts.reserve(tensors.size());
  for (const auto& tensor : tensors)
    parts.push_back(ReferenceStrip(tensor.geometry().layout, tensor.image()).plain);
  const auto [down, across] = workload.mesh.dims;
  const auto shape = workload.joined_shape();
  const std::size_t size = element_bits(workload.dtype) / 8;
  std::vector<std::byte> joined(std::reduce(shape.begin(), shape.end(), size, std::multiplies()));
  for (std::size_t element = 0; element < joined.size() / size; ++element) {
    std::size_t device = 0;
    std::size_t inside = 0;
    for (std::size_t dim = shape.size(), rest = element, step = 1; dim-- > 0; step *= workload.shape[dim]) {
      const std::size_t index = rest % shape[dim];
      rest /= shape[dim];
      inside += index % workload.shape[dim] * step;
      device += index / workload.shape[dim] * (down == dim && across != dim ? workload.mesh.columns : 1);
    }
    std::memcpy(&joined[element * size], &parts[device][inside * size], size);
  }
  return joined;
}

Workload random_ttnn_tensor(std::mt19937_64& random) {
  constexpr std::array types{Dtype::bf16, Dtype::f32, Dtype::u8, Dtype::bf8_b, Dtype::bf4_b};
  for (const Dtype dtype = types.at(random() % types.size());;) {
    Workload workload = random_tensor(random, dtype);
    if (workload.order != Order::dense) return workload;
  }
}

HostType random_host_type(std::mt19937_64& random, const Workload& workload) {
  if (workload.dtype == Dtype::u8) return HostType::unchanged;
  return static_cast<HostType>(workload.encoded() ? 1 + random() % 2 : random() % 3);
}

TEST(PythonPasses, DeliverEveryValueOfRandomTensors) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    const Workload workload = random_ttnn_tensor(random);
    const HostType to = random_host_type(random, workload);
    SoftDevice device(small_rings(workload, random), Pages::small, test_node());
    for (const auto strategy : {Strategy::strip_after, Strategy::device_packed, Strategy::direct}) {
      if (why_unsupported(workload, strategy, Mode::per_core, device.info(), to)) continue;
      for (const auto strip : {StripPass::ttnn, StripPass::to_torch}) {
        SCOPED_TRACE(workload_name(workload) + " " + strategy_names(strategy) + " " +
                     strip_pass_names(strip));
        Rig rig(device, workload, strategy, Mode::per_core, Dest::reused, std::memcpy, to, strip);
        ASSERT_EQ(rig.run(), rig.steps.output_bytes);
      }
    }
  }
}

TEST(MeshReadback, RandomMeshesMatchTheReference) {
  const auto cpus = allowed_cpus();
  Team team({cpus.front(), cpus.back()});
  std::size_t compared = 0;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    std::mt19937_64 random(seed);
    Workload workload = random_ttnn_tensor(random);
    const auto dim = [&] {
      return random() % 5 == 0 ? std::nullopt : std::optional(static_cast<int>(random() % 4));
    };
    workload.mesh = joined_along({1 + random() % 2, 2 + random() % 2}, {dim(), dim()}, 4);
    const auto strip = static_cast<StripPass>(seed % 4);
    const auto strategy = seed % 5 == 0 ? Strategy::strip_fused : Strategy::strip_after;
    const ReadSteps steps = soft_steps(workload, strip, random_host_type(random, workload), strategy);
    SCOPED_TRACE(workload_name(workload) + " " + strategy_names(strategy) + " " + strip_pass_names(strip));
    MeshRig rig(workload, steps, small_rings(workload, random), seed % 3 == 0 ? nullptr : &team);
    EXPECT_EQ(rig.run().charged(Stage::join).has_value(), workload.mesh.distinct_parts() > 1);
    EXPECT_EQ(rig.readback.collect().commands, workload.total_commands());
    ASSERT_GE(rig.readback.verify(), workload.mesh.distinct_parts() * steps.output_bytes);
    if (steps.converts()) continue;
    ASSERT_TRUE(std::ranges::equal(rig.output(), reference_join(workload, rig.tensors)));
    ++compared;
  }
  EXPECT_GE(compared, 40);
}

TEST(MeshReadback, JoinsVectorsAndTensorsTooLargeToAssignOneByOne) {
  for (const char* name : {"5000-bf16-row-a32-interleaved-8x8-m1x4-along_none_0",
                           "3x130x190-u8-row-a32-interleaved-8x8-m2x2-along_1_2"}) {
    const Workload workload = parse_workload(name);
    for (const auto strip : {StripPass::ttnn, StripPass::to_torch}) {
      MeshRig rig(workload, soft_steps(workload, strip), RingSizes::for_workload(workload));
      rig.run();
      EXPECT_TRUE(std::ranges::equal(rig.output(), reference_join(workload, rig.tensors))) << name;
    }
  }
}

TEST(MeshReadback, PartsInEachOthersPlaceFailTheCheck) {
  const Workload workload = parse_workload("4x8-u8-row-a32-interleaved-8x8-m1x3-along_none_0");
  MeshRig rig(workload, soft_steps(workload, StripPass::plain), RingSizes::for_workload(workload));
  rig.run();
  EXPECT_EQ(rig.readback.verify(), 96);
  std::ranges::swap_ranges(rig.output().subspan(32, 32), rig.output().last(32));
  EXPECT_THAT(error_text<Failure>([&] { rig.readback.verify(); }), HasSubstr("part of device 1: wrong byte"));
}

}  // namespace
}  // namespace readbench
