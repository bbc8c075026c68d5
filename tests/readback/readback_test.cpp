#include <functional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "cli/program.hpp"
#include "host/affinity.hpp"
#include "readback/pipeline.hpp"
#include "readback/plain_strip.hpp"
#include "scenario/workload_name.hpp"
#include "support/errors.hpp"
#include "support/rig.hpp"
#include "support/workloads.hpp"

namespace readbench {
namespace {

// What the reads deliver. A dense tensor's leave out the gap after each one's last row.
std::vector<std::byte> reference_moved(const Workload& workload, std::span<const std::byte> image) {
  if (workload.pitch == 0) return {image.begin(), image.end()};
  const std::size_t row_bytes = workload.shape.back() * element_bits(workload.dtype) / 8;
  std::vector<std::byte> moved;
  std::size_t rows_left = workload.shape[0] * workload.shape[1] * workload.shape[2];
  for (std::size_t reads_left = workload.reads, start = 0; reads_left > 0; --reads_left) {
    const std::size_t rows = (rows_left + reads_left - 1) / reads_left;
    const auto read = image.subspan(start, (rows - 1) * workload.pitch + row_bytes);
    moved.insert(moved.end(), read.begin(), read.end());
    start += rows * workload.pitch;
    rows_left -= rows;
  }
  return moved;
}

TEST(Readback, RandomWorkloadsThroughEveryStrategyAndModeMatchTheReference) {
  std::size_t direct_reads = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const Workload workload = random_workload(random);
    SoftDevice device(small_rings(workload, random), Pages::small, test_node());
    for (const auto strategy : {Strategy::padded, Strategy::strip_after, Strategy::strip_fused,
                                Strategy::device_packed, Strategy::direct}) {
      const Mode mode = device.info().modes.at(random() % 3);
      if (strategy == Strategy::direct && why_unsupported(workload, strategy, mode, device.info())) continue;
      direct_reads += strategy == Strategy::direct ? 1 : 0;
      SCOPED_TRACE(workload_name(workload) + " " + strategy_names(strategy) + " " + mode_names(mode));
      Rig rig(device, workload, strategy, mode, static_cast<Dest>(random() % 3));
      ASSERT_EQ(rig.run(), rig.output.bytes().size());
      const auto image = rig.tensor.image();
      auto expected = reference_moved(workload, image);
      ASSERT_EQ(workload.moved_bytes(), expected.size());
      ASSERT_EQ(rig.steps.moved_bytes,
                strategy == Strategy::device_packed ? workload.useful_bytes() : expected.size());
      if (strategy != Strategy::padded) expected = ReferenceStrip(rig.tensor.geometry().layout, image).plain;
      if (workload.scattered) rig.pattern.fill(expected);
      ASSERT_EQ(rig.output.bytes().size(), expected.size());
      ASSERT_EQ(std::memcmp(rig.output.bytes().data(), expected.data(), expected.size()), 0);
    }
  }
  EXPECT_GE(direct_reads, 5);
}

TEST(Readback, ThePlainStripMatchesTheReference) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    std::mt19937_64 random(seed);
    const Workload workload = random_workload(random);
    SCOPED_TRACE(workload_name(workload));
    const DeviceImage tensor(workload);
    const auto expected = ReferenceStrip(tensor.geometry().layout, tensor.image()).plain;
    std::vector<std::byte> stripped(expected.size());
    strip_chunk(stripped.data(), tensor.image(), 0, tensor.geometry(), plain_strip());
    ASSERT_EQ(stripped, expected);
  }
}

TEST(Readback, OnlyASecondPassStripsPlainly) {
  const Workload workload = parse_workload("70x70-bf16-tile-a32-height-2x1");
  const auto is_plain = [&](Strategy strategy, StripPass pass) {
    const auto steps =
        steps_for(workload, strategy, Mode::per_core, SoftDevice::description(), HostType::unchanged, pass);
    return strip_method(steps, workload.geometry()).kernel.run == plain_strip().kernel.run;
  };
  EXPECT_TRUE(is_plain(Strategy::strip_after, StripPass::plain));
  EXPECT_FALSE(is_plain(Strategy::strip_after, StripPass::library));
  EXPECT_FALSE(is_plain(Strategy::strip_fused, StripPass::plain));
}

TEST(Readback, WithACardAShardedReadIsCopiedPageByPageAfterOneWakeUp) {
  static std::size_t copies = 0;
  const auto copy = [](void* to, const void* from, std::size_t bytes) {
    ++copies;
    return std::memcpy(to, from, bytes);
  };
  const auto counts = [&](const std::string& name, Strategy strategy) {
    const Workload workload = parse_workload(name);
    SoftDevice device(RingSizes::for_workload(workload), Pages::small, test_node());
    copies = 0;
    Rig(device, workload, strategy, Mode::per_core, Dest::reused, copy).run();
    return std::tuple(copies, device.collect().doorbells, device.wake_ups());
  };
  EXPECT_EQ(counts("100x8-bf16-row-a16-height-4x1", Strategy::strip_after), std::tuple(4, 4, 4));
  const std::string sharded = "100x8-bf16-row-a16-height-4x1-wormhole-l1";
  EXPECT_EQ(counts(sharded, Strategy::strip_after), std::tuple(100, 4, 1));
  EXPECT_EQ(counts(sharded, Strategy::strip_fused), std::tuple(4, 4, 1));
  const std::string interleaved = "100x8-bf16-row-a16-interleaved-8x8-wormhole-l1";
  EXPECT_EQ(counts(interleaved, Strategy::strip_after), std::tuple(1, 1, 1));
  EXPECT_EQ(counts(interleaved, Strategy::direct), std::tuple(0, 1, 1));
}

TEST(Readback, ADirectReadNeedsACardAndAnInterleavedBufferWithoutPagePadding) {
  const auto reason = [](const std::string& name) {
    return why_unsupported(parse_workload(name), Strategy::direct, Mode::per_core, SoftDevice::description())
        .value_or("");
  };
  EXPECT_THAT(reason("classifier"), testing::HasSubstr("--card"));
  EXPECT_THAT(reason("unet-2025"), testing::HasSubstr("interleaved"));
  EXPECT_THAT(reason("32x1-u32-row-a32-interleaved-8x8-wormhole-dram"), testing::HasSubstr("padded to 32 B"));
}

TEST(Readback, WithoutAHostTypeBlockFloatsAreOnlyMoved) {
  const Workload workload = parse_workload("70x70-bfloat4_b-tile-a32-height-2x1");
  SoftDevice device(RingSizes::for_workload(workload), Pages::small, test_node());
  EXPECT_EQ(Rig(device, workload, Strategy::padded, Mode::per_core).run(), 9 * 576);
  EXPECT_THAT(error_text<Unavailable>(
                  [&] { steps_for(workload, Strategy::strip_fused, Mode::per_core, device.info()); }),
              testing::HasSubstr("would have to decode bfloat4_b"));
}

// Four records of a page each, which `tamper` may change before the reader sees them.
class FaultyDevice : public SoftDevice {
 public:
  using Tamper = std::function<void(std::byte* records)>;
  explicit FaultyDevice(Tamper tamper)
      : SoftDevice({4096, 4 * 4096}, Pages::small, test_node()), tamper_(std::move(tamper)) {}
  void advance() override {
    SoftDevice::advance();
    tamper_(region().bytes().data() + 4096);
  }

 private:
  Tamper tamper_;
};

// What the program would print and return.
std::string outcome_of(const FaultyDevice::Tamper& tamper, KernelFunction copy = std::memcpy) {
  FaultyDevice device(tamper);
  int code = 0;
  testing::internal::CaptureStderr();
  try {
    Rig(device, scattered_blocks(4, 1000), Strategy::strip_after, Mode::per_core, Dest::reused, copy).run();
  } catch (...) {
    code = report_current_error();
  }
  return "exit " + std::to_string(code) + ": " + testing::internal::GetCapturedStderr();
}

TEST(Readback, ADeviceOrKernelThatMisbehavesEndsInExit3WithTheOffset) {
  using testing::ContainsRegex;
  const auto nothing = [](std::byte*) {};
  EXPECT_EQ(outcome_of(nothing), "exit 0: ");
  EXPECT_THAT(outcome_of([](std::byte* r) { std::memcpy(r + 4096, r + 8192, 4096); }),
              ContainsRegex("exit 3.*offset 1000 .*dropped"));
  EXPECT_THAT(outcome_of([](std::byte* r) { std::memcpy(r + 8192, r + 4096, 4096); }),
              ContainsRegex("exit 3.*offset 2000 .*repeated"));
  EXPECT_THAT(outcome_of([](std::byte* r) { r[8192 + 16 + 77] ^= std::byte{4}; }),
              ContainsRegex("exit 3.*offset 2077:"));
  EXPECT_THAT(outcome_of([](std::byte* r) { r[4096] = {}; }), ContainsRegex("exit 3.*offset 1000 .*damaged"));
  EXPECT_THAT(outcome_of([](std::byte* r) { r[4096 + 8] = {}; }),
              ContainsRegex("exit 3.*offset 1000 holds 768 B"));
  EXPECT_THAT(outcome_of(nothing, [](void* to, const void* from,
                                     std::size_t n) { return std::memcpy(to, from, n - 1); }),
              ContainsRegex("exit 3.*offset 999:"));
  EXPECT_THAT(outcome_of(nothing, [](void* to, const void* from,
                                     std::size_t n) { return std::memcpy(to, from, n + 1); }),
              ContainsRegex("exit 3.*past the destination's end.*offset 4000:"));
}

TEST(Readback, LastRunsBytesDoNotPassForThisOnes) {
  static bool lazy = false;
  const auto copy = [](void* to, const void* from, std::size_t bytes) {
    return lazy ? to : std::memcpy(to, from, bytes);
  };
  SoftDevice device({4096, 4096}, Pages::small, test_node());
  Rig rig(device, plain_bytes(500), Strategy::padded, Mode::per_core, Dest::reused, copy);
  lazy = false;
  EXPECT_EQ(rig.run(), 500);
  lazy = true;
  EXPECT_THAT(error_text<Failure>([&] { rig.run(); }), testing::HasSubstr("offset 0:"));
}

TEST(Pipeline, DeliversEveryByteOnTwoCpusAndOnOne) {
  const auto cpus = allowed_cpus();
  const ScopedAffinity pin({cpus.front()});
  for (const int other : {cpus.back(), cpus.front()}) {
    Team team({cpus.front(), other});
    SoftDevice device({4096, 3 * 4096}, Pages::small, test_node());
    for (const auto mode : device.info().modes) {
      Rig rig(device, scattered_blocks(50, 5001), Strategy::padded, mode);
      rig.readback.prepare(Pattern{}.next());
      const auto times = run_pipeline(team, device, rig.readback.open_buffers(), rig.readback,
                                      [&] { return rig.readback.received_bytes(); });
      EXPECT_EQ(rig.readback.verify(), 50 * 5001);
      EXPECT_GE(times.span, std::max(times.generate + times.device_wait, times.reader_wait));
    }
    device.collect();
    run_launches(team, device, 20);
    EXPECT_EQ(device.collect().commands, 20);
  }
}

TEST(Pipeline, AFailureOnEitherSideEndsBoth) {
  Team team({allowed_cpus().front(), allowed_cpus().back()});
  const std::vector<std::byte> memory(100000);
  for (const std::size_t offset : {0, 1}) {
    SoftDevice device({4096, 4096}, Pages::small, test_node());
    device.load(memory);
    const Extent extent{offset, 0, memory.size()};
    EmptySink sink;
    EXPECT_THAT(
        error_text<Failure>([&] { run_pipeline(team, device, {{&extent, 1}}, sink, [] { return 0; }); }),
        testing::HasSubstr(offset == 0 ? "an empty command delivered" : "past the device"));
  }
}

}  // namespace
}  // namespace readbench
