#include <array>

#include "scenario/read_plan.hpp"
#include "support/errors.hpp"
#include "support/rig.hpp"

namespace readbench {
namespace {

struct Collector : ChunkSink {
  void take(std::size_t /*offset*/, std::span<const std::byte> chunk) override {
    chunks.push_back(chunk);
    bytes += chunk.size();
  }
  std::vector<std::span<const std::byte>> chunks;
  std::size_t bytes = 0;
};

TEST(Ring, ReservedBytesStayHiddenAndWrap) {
  std::array<std::byte, 10> memory{};
  Ring ring(memory);
  EXPECT_EQ(ring.reserve(7).size(), 7);
  EXPECT_EQ(ring.pending(), 0);
  ring.publish();
  ring.release(5);
  EXPECT_EQ(ring.room(), 8);
  EXPECT_EQ(ring.reserve(8).size(), 3);
  EXPECT_EQ(ring.reserve(5).data(), memory.data());
  ring.publish();
  EXPECT_EQ(std::tuple(ring.room(), ring.pending(), ring.readable().size()), std::tuple(0, 10, 5));
}

TEST(SoftDevice, CountsTheCommandsOfEachMode) {
  const std::vector<std::byte> memory(64 * 100);
  const auto extents = even_extents(memory.size(), 64);
  const auto counts = [&](Mode mode, std::size_t alignment) {
    SoftDevice device(RingSizes::for_read(memory.size(), 64, alignment), Pages::small, test_node());
    device.load(memory);
    EXPECT_EQ(device.submit({extents, mode}, 0), 64);
    device.advance();
    Collector sink;
    EXPECT_TRUE(device.drain(sink));
    EXPECT_EQ(sink.bytes, memory.size());
    for (const auto& chunk : sink.chunks)
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(chunk.data()) % 4096, 16);
    const Counters counters = device.collect();
    return std::tuple(counters.commands, counters.command_bytes.value_or(0), counters.doorbells,
                      sink.chunks.size());
  };
  EXPECT_EQ(counts(Mode::per_core, 32), std::tuple(64, 8192, 64, 64));
  EXPECT_EQ(counts(Mode::batched, 32), std::tuple(64, 8192, 1, 64));
  EXPECT_EQ(counts(Mode::gather, 32), std::tuple(1, 128 + 64 * 12, 1, 1));
  EXPECT_EQ(counts(Mode::per_core, 64), std::tuple(64, 16384, 64, 64));
}

TEST(SoftDevice, SmallRingsWrapAndCarryRecordsLargerThanThemselves) {
  for (const auto mode : SoftDevice::description().modes) {
    for (const std::size_t pages : {1, 3, 7}) {
      SoftDevice device({4096, pages * 4096}, Pages::small, test_node());
      // Payloads that just fill a page, just miss it, and dwarf the ring; and more commands than the issue
      // ring holds.
      for (const auto& workload : {scattered_blocks(5, 4080), scattered_blocks(5, 4081),
                                   scattered_blocks(3, 100000), scattered_blocks(1000, 7)}) {
        Rig rig(device, workload, Strategy::padded, mode);
        for (int pass = 0; pass < 3; ++pass) ASSERT_EQ(rig.run(), workload.useful_bytes());
      }
    }
  }
}

TEST(SoftDevice, RefusesAReadPastItsMemoryAndBytesThatAreNoCommand) {
  const std::vector<std::byte> memory(100);
  const Extent extent{90, 0, 11};
  for (const bool garble : {false, true}) {
    SoftDevice device({4096, 4096}, Pages::small, test_node());
    device.load(memory);
    device.submit({{&extent, 1}}, 0);
    if (garble) device.region().bytes()[32] = std::byte{9};
    EXPECT_THAT(error_text<Failure>([&] { device.advance(); }),
                testing::HasSubstr(garble ? "malformed" : "past the device's 100 B"));
  }
}

TEST(SoftDevice, WritesToATargetAndNeverPastIt) {
  const std::vector<std::byte> memory(100, std::byte{7});
  const auto extents = even_extents(memory.size(), 3);
  std::vector<std::byte> target(100);
  const auto read = [&](Mode mode, std::size_t room) {
    SoftDevice device({4096, 3 * 4096}, Pages::small, test_node());
    device.load(memory);
    device.submit({.extents = extents, .mode = mode, .target = std::span(target).first(room)}, 0);
    device.advance();
    Collector sink;
    EXPECT_TRUE(device.drain(sink));
    EXPECT_EQ(sink.bytes, 0);
  };
  for (const auto mode : SoftDevice::description().modes) {
    target.assign(100, {});
    read(mode, 100);
    EXPECT_EQ(target, memory);
  }
  EXPECT_THAT(error_text<Failure>([&] { read(Mode::per_core, 99); }), testing::HasSubstr("target's 99 B"));
  EXPECT_THAT(error_text<Failure>([&] { read(Mode::graph, 100); }), testing::HasSubstr("modes"));
}

TEST(RecordReader, ALastRecordThatIsMissingOrExtraIsAnErrorAndNoHang) {
  alignas(16) std::array<std::byte, 2 * 4096> memory{};
  Ring ring(memory);
  std::atomic<std::uint32_t> finished{0};
  RecordReader reader(ring, finished);
  Collector sink;
  const Extent extent{0, 500, 20};
  reader.expect({0, {&extent, 1}});
  EXPECT_FALSE(reader.drain(sink));
  EXPECT_FALSE(reader.has_news());
  finished = 1;
  EXPECT_TRUE(reader.has_news());
  EXPECT_THAT(error_text<Failure>([&] { reader.drain(sink); }), testing::HasSubstr("offset 500 never came"));

  const RecordHeader header{.payload_bytes = 20};
  for (int copy = 0; copy < 2; ++copy) std::memcpy(ring.reserve(4096).data(), &header, sizeof header);
  ring.publish();
  EXPECT_THAT(error_text<Failure>([&] { reader.drain(sink); }),
              testing::HasSubstr("offset 520 was never asked for"));
}

}  // namespace
}  // namespace readbench
