// What a Device with a runtime must do besides: targets, 2D copies, host memory, timers and zones.
#include <sys/mman.h>

#include <cstring>
#include <thread>
#include <tuple>

#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "dispatch/backends/loader.hpp"
#include "dispatch/backends/subject.hpp"
#include "kernels/geometry.hpp"
#include "support/errors.hpp"

namespace readbench {
namespace {

using testing::HasSubstr;

class RealDevice : public DeviceTest {
 protected:
  static constexpr std::size_t buffer_bytes = 160 * kib;

  // Four rows of 8 bytes, each padded to 32.
  static constexpr Layout padded_rows{.element_bytes = 4, .rows = 4, .columns = 2, .alignment = 32};

  Counters read_packed(Mode mode) {
    load(padded_bytes(padded_rows));
    const auto extents = shards(4, 8, 8);
    return expect_read({.extents = extents, .mode = mode, .pack = &padded_rows},
                       delivered(memory, shards(4, 8, 32)));
  }

  // What the launches add to the total.
  std::uint64_t added_by(Launches launches, Mode mode) {
    memory.assign(sizeof(std::uint64_t), std::byte{});
    device->load(memory);
    const Counters counters = expect_read({.mode = mode, .launches = launches});
    EXPECT_THAT(std::pair(counters.commands, counters.doorbells), testing::Pair(launches.count, 1U));
    const Extent whole{.row_bytes = memory.size()};
    Assembler sink(memory.size());
    read_until_landed(*device, {.extents = {&whole, 1}}, sink);
    std::uint64_t total = 0;
    std::memcpy(&total, sink.bytes.data(), sizeof total);
    return total;
  }

  void expect_copies_with(std::span<std::byte> target, const std::vector<Mode>& modes) {
    load(2 * target.size());
    const auto extents = shards(7, target.size() / 8, target.size() / 4);
    for (const Mode mode : modes) {
      expect_upload({.extents = extents, .mode = mode, .target = target});
      expect_read({.extents = extents, .mode = mode, .target = target});
      const auto rest = target.last(target.size() / 8);
      EXPECT_TRUE(same_bytes(rest, Bytes(rest.size()))) << "the device wrote past the delivered bytes";
    }
  }
};

TEST_F(RealDevice, NamesItsModelDriverRuntimeAndTimers) {
  const DeviceInfo& info = device->info();
  EXPECT_EQ(info.name, subject().backend + ":" + std::to_string(subject().index));
  EXPECT_THAT((std::vector{info.model, info.driver, info.runtime}),
              testing::Each(testing::Not(testing::IsEmpty())));
  EXPECT_THAT(info.bus_address, testing::MatchesRegex("([0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7])?"));
  ASSERT_GE(info.timers.size(), 2U);
  for (const auto& [timer, needs_fence] : info.timers) EXPECT_EQ(needs_fence, timer == Timer::host);
}

TEST_F(RealDevice, CopiesToAndFromPageableMemory) {
  Bytes target(buffer_bytes + 1);
  expect_copies_with(std::span(target).subspan(1), pageable_modes());
}

TEST_F(RealDevice, CopiesToAndFromAnyPartOfPinnedMemory) {
  const HostLease lease = device->allocate_pinned(buffer_bytes);
  ASSERT_NE(lease, nullptr);
  for (const std::size_t offset : {0, 3})
    expect_copies_with({lease.get() + offset, buffer_bytes - offset}, device->info().modes);
}

TEST_F(RealDevice, CopiesToAndFromRegisteredMemoryAndGivesItBack) {
  void* const mapping =
      mmap(nullptr, buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(mapping, MAP_FAILED);
  const std::span target(static_cast<std::byte*>(mapping), buffer_bytes);
  for (int round = 0; round < 2; ++round) {
    const HostLease lease = device->register_memory(target);
    ASSERT_EQ(lease.get(), target.data());
    expect_copies_with(target, device->info().modes);
  }
  munmap(mapping, buffer_bytes);
}

TEST_F(RealDevice, TakesAnotherTargetThanTheOneReserved) {
  load(1000);
  const auto extents = shards(5, 100, 200);
  for (const Mode mode : pageable_modes()) {
    Bytes reserved(500);
    Bytes fresh(500);
    Assembler unused;
    device->reserve({.extents = extents, .mode = mode, .target = reserved});
    read_until_landed(*device, {.extents = extents, .mode = mode, .target = fresh}, unused);
    EXPECT_TRUE(same_bytes(fresh, delivered(memory, extents)));
    EXPECT_TRUE(same_bytes(reserved, Bytes(500)));
  }
}

TEST_F(RealDevice, UploadsBlocksOfAnySizeToAnyPlace) {
  load(30'000);
  const HostLease source = device->allocate_pinned(21'000);
  const std::vector<Extent> extents{
      {29'999, 0, 1}, {17, 1, 15}, {9000, 16, 20'000}, {0, 20'016, 2}, {4096, 20'018, 982}};
  for (const auto& [timer, needs_fence] : device->info().timers) {
    device->set_timing({.timer = timer});
    for (const Mode mode : device->info().modes) {
      const Counters up = expect_upload({.extents = extents, .mode = mode, .target = {source.get(), 21'000}});
      const Counters down = expect_read({.extents = extents, .mode = mode});
      EXPECT_EQ(std::tie(up.commands, up.doorbells, up.kernels),
                std::tie(down.commands, down.doorbells, down.kernels));
      // So small an upload can take less than one tick of the device's clock, which is 1 us in Oclgrind.
      EXPECT_THAT(up.device_seconds, testing::Optional(testing::Ge(0)));
    }
  }
}

TEST_F(RealDevice, LoadsAfterAnUploadThatWasNotCollected) {
  Bytes source(100);
  const Extent whole{.row_bytes = source.size()};
  Assembler unused;
  for (const auto& [timer, needs_fence] : device->info().timers) {
    device->set_timing({.timer = timer});
    load(100);
    read_until_landed(*device, {.extents = {&whole, 1}, .target = source, .direction = Direction::to_device},
                      unused);
    load(100);
    EXPECT_EQ(expect_read({.extents = {&whole, 1}}).commands, 1U);
  }
}

TEST_F(RealDevice, ASiblingUploadsWhileItReads) {
  load(5000);
  auto sibling = device->open_sibling();
  const Bytes sent = numbered_bytes(5000, ++generation);
  const HostLease source = device->allocate_pinned(5000);
  std::ranges::copy(sent, source.get());
  const Extent whole{.row_bytes = 5000};
  const Request upload{
      .extents = {&whole, 1}, .target = {source.get(), 5000}, .direction = Direction::to_device};
  const Request read{.extents = {&whole, 1}};
  Assembler sink(5000);
  sibling->load(memory);
  sibling->submit(upload, 0);
  sibling->flush();
  read_until_landed(*device, read, sink);
  sibling->advance();
  EXPECT_TRUE(same_bytes(sink.bytes, memory));
  read_until_landed(*sibling, read, sink);
  EXPECT_TRUE(same_bytes(sink.bytes, sent));
}

TEST_F(RealDevice, ASiblingsKernelReachesThisOnesPinnedMemory) {
  const HostLease target = device->allocate_pinned(100);
  auto first = std::exchange(device, device->open_sibling());
  load(100);
  const Extent whole{.row_bytes = 100};
  expect_read({.extents = {&whole, 1}, .mode = Mode::gather_mapped, .target = {target.get(), 100}});
}

TEST_F(RealDevice, LaunchesDeliverEveryArgument) {
  for (const auto& [timer, needs_fence] : device->info().timers) {
    device->set_timing({.timer = timer});
    for (const Mode mode : {Mode::batched, Mode::graph}) {
      if (!device->info().supports(mode)) continue;
      EXPECT_EQ(added_by({.count = 3}, mode), 0U);
      for (const auto& [arguments, each] :
           {std::pair(1U, 1U), {2, 2}, {4, 7}, {8, 29}, {16, 121}, {32, 497}, {64, 2017}})
        EXPECT_EQ(added_by({.count = 5, .arguments = arguments}, mode), 5 * each) << arguments;
    }
  }
}

TEST_F(RealDevice, ABusyKernelRunsOnceForEachLaunch) {
  EXPECT_EQ(added_by({.count = 2, .busy_steps = 3}, Mode::batched), 2U);
}

TEST_F(RealDevice, RefusesLaunchesThatItHasNoKernelOrMemoryFor) {
  const auto refusal = [&](Launches launches) {
    return error_text<Failure>([&] { device->reserve({.launches = launches}); });
  };
  EXPECT_THAT(refusal({.arguments = 1}), HasSubstr("the total lies outside"));
  EXPECT_THAT(refusal({.arguments = 3}), HasSubstr("so many arguments"));
  EXPECT_THAT(refusal({.arguments = 128}), HasSubstr("so many arguments"));
  EXPECT_THAT(refusal({.count = 0}), HasSubstr("no launches"));
}

TEST_F(RealDevice, WarnsWhereHipWouldCopyRowByRow) {
  const auto warns = [&](Extent extent) { return device->info().caveat({&extent, 1}).has_value(); };
  const bool hip = subject().backend == "hip";
  EXPECT_EQ(warns({0, 0, 1918, 9, 2048, 1918}), hip);
  EXPECT_EQ(warns({0, 0, 1920, 9, 2050, 1920}), hip);
  EXPECT_FALSE(warns({0, 0, 1920, 9, 2048, 1920}));
  EXPECT_FALSE(warns({0, 0, 1918, 1, 2050, 1918}));
}

TEST_F(RealDevice, Reserves2DExtentsBeforeTheirTargetExists) {
  load(100);
  const Extent rows{0, 0, 10, 4, 20, 10};
  Request request{.extents = {&rows, 1}};
  device->reserve(request);
  EXPECT_THAT(error_text<Failure>([&] { device->submit(request, 0); }), HasSubstr("needs a target"));
  Bytes fresh(40);
  Assembler unused;
  request.target = fresh;
  read_until_landed(*device, request, unused);
  EXPECT_TRUE(same_bytes(fresh, delivered(memory, request.extents)));
}

TEST_F(RealDevice, Copies2DExtentsUpToTheLastByte) {
  for (const std::size_t width : {1, 2, 6, 32, 1000}) {
    // Two blocks of columns side by side. The second one's last row ends the memory, short of a whole pitch.
    const std::size_t pitch = width + 27;
    const std::size_t rows = 40;
    const std::size_t second = rows * pitch + 5;
    load(second + (rows - 1) * pitch + width);
    const std::vector<Extent> extents{{0, 0, width, rows, pitch, 2 * width},
                                      {second, width, width, rows, pitch, 2 * width}};
    Bytes pageable(2 * width * rows);
    const HostLease pinned = device->allocate_pinned(pageable.size());
    for (const auto& [timer, needs_fence] : device->info().timers) {
      device->set_timing({.timer = timer});
      expect_read({.extents = extents, .mode = Mode::per_core, .target = pageable});
      for (const Mode mode : device->info().modes) {
        if (!takes_2d_extents(mode)) continue;
        const Request request{.extents = extents, .mode = mode, .target = {pinned.get(), pageable.size()}};
        expect_upload(request);
        expect_read(request);
      }
    }
  }
}

TEST_F(RealDevice, PerCoreTakesOneExtentAndLandsOnlyAfterItsWait) {
  load(300);
  const auto extents = shards(3, 100, 100);
  const Request request{.extents = extents};
  Assembler sink(300);
  for (std::size_t first = 0; first < 3; ++first) {
    ASSERT_EQ(device->submit(request, first), 1U);
    EXPECT_FALSE(device->drain(sink));
    EXPECT_EQ(sink.taken_bytes, 100 * first);
    device->advance();
    EXPECT_TRUE(device->drain(sink));
  }
  EXPECT_TRUE(same_bytes(sink.bytes, memory));
}

TEST_F(RealDevice, EveryTimerTimesEveryModeWithinTheWallClock) {
  const auto time_since = [](auto start) {
    return testing::AllOf(testing::Gt(0), testing::Lt(to_seconds(steady_now() - start)));
  };
  const auto extents = shards(4, buffer_bytes, buffer_bytes);
  Bytes pageable(4 * buffer_bytes);
  const HostLease pinned = device->allocate_pinned(pageable.size());
  for (const auto& [timer, needs_fence] : device->info().timers) {
    SCOPED_TRACE(timer_names(timer));
    device->set_timing({.timer = timer});
    for (const Mode mode : device->info().modes) {
      load(pageable.size());
      for (const auto target : {std::span<std::byte>(), std::span(pageable)}) {
        if (needs_pinned_target(mode) && !target.empty()) continue;
        const auto start = steady_now();
        const Counters counters = expect_read({.extents = extents, .mode = mode, .target = target});
        const auto within = time_since(start);
        EXPECT_THAT(counters.device_seconds, testing::Optional(within));
        EXPECT_THAT(counters.enqueue_seconds, testing::Optional(within));
        EXPECT_EQ(counters.fences.value().count > 0, needs_fence);
        EXPECT_EQ(counters.fences.value().seconds > 0, needs_fence);
      }
      const auto start = steady_now();
      const Counters up =
          expect_upload({.extents = extents, .mode = mode, .target = {pinned.get(), pageable.size()}});
      EXPECT_THAT(up.device_seconds, testing::Optional(time_since(start)));
      EXPECT_THAT(read_packed(mode).device_seconds, testing::Optional(testing::Gt(0)));
    }
    EXPECT_THAT(expect_read({}).device_seconds, testing::Optional(testing::Ge(0)));
    EXPECT_THAT(device->collect().device_seconds, testing::Optional(0.0));
  }
}

TEST_F(RealDevice, TheHostTimerFencesEachStepAndCountsThatApart) {
  device->set_timing({.timer = Timer::host});
  const auto waits = [&](Mode mode) {
    const Counters counters = read_packed(mode);
    return std::pair(counters.fences.value().count, counters.doorbells);
  };
  EXPECT_THAT(waits(Mode::per_core), testing::Pair(5U, 4U));
  EXPECT_THAT(waits(Mode::batched), testing::Pair(2U, 1U));
  EXPECT_THAT(waits(Mode::gather), testing::Pair(3U, 1U));
}

TEST_F(RealDevice, WithoutFencesOnlyTheHostTimerLosesItsTime) {
  for (const auto& [timer, needs_fence] : device->info().timers) {
    device->set_timing({.timer = timer, .fences = false});
    const Counters counters = read_packed(Mode::gather);
    EXPECT_EQ(counters.device_seconds.has_value(), !needs_fence);
    EXPECT_EQ(counters.fences.value().count, 0U);
    EXPECT_EQ(counters.doorbells, 1U);
  }
}

TEST_F(RealDevice, RefusesATimerOrAModeThatItLacks) {
  const DeviceInfo& info = device->info();
  if (info.timers.size() < 3) {
    EXPECT_THAT(error_text<Unavailable>([&] { device->set_timing({.timer = Timer::activity}); }),
                HasSubstr("--timing event"));
  }
  for (const Mode mode : {Mode::batch_api, Mode::graph}) {
    if (info.supports(mode)) continue;
    EXPECT_THAT(error_text<Unavailable>([&] { device->reserve({.mode = mode}); }),
                HasSubstr("no mode " + mode_names(mode)));
  }
  EXPECT_TRUE(read_packed(Mode::batched).device_seconds);
}

TEST_F(RealDevice, RefusesARequestThatWouldLeaveItsMemory) {
  load(100);
  Bytes target(50);
  const auto refusal = [&](Extent extent, Mode mode = Mode::batched, const Layout* pack = nullptr) {
    return error_text<Failure>([&] { device->submit({{&extent, 1}, mode, pack, target}, 0); });
  };
  EXPECT_THAT(refusal({.offset = 91, .row_bytes = 10}), HasSubstr("outside the device's memory"));
  EXPECT_THAT(refusal({0, 0, 10, 4, 31, 10}), HasSubstr("outside the device's memory"));
  EXPECT_THAT(refusal({0, 0, 10, 4, 9, 10}), HasSubstr("a pitch is shorter"));
  EXPECT_THAT(refusal({0, 0, 10, 4, 20, 10}, Mode::gather), HasSubstr("a 2D extent"));
  EXPECT_THAT(refusal({.target_offset = 1, .row_bytes = 10}), HasSubstr("leave a gap"));
  EXPECT_THAT(refusal({.row_bytes = 51}), HasSubstr("the target is too small"));
  EXPECT_THAT(refusal({.row_bytes = 10}, Mode::gather_mapped), HasSubstr("pinned or registered"));
  EXPECT_THAT(refusal({}), HasSubstr("an extent is empty"));
  EXPECT_THAT(refusal({.row_bytes = 1}, Mode::batched, &padded_rows), HasSubstr("the layout is larger"));
}

TEST_F(RealDevice, NamesTheDevicesThatExist) {
  const std::size_t count = count_devices(subject().backend);
  EXPECT_THAT(error_text<Unavailable>([&] { open_real_device(subject().backend, count); }),
              HasSubstr("choose " + subject().backend + ":0"));
}

TEST_F(RealDevice, WorksFromAnotherThread) {
  std::thread([&] { read_packed(Mode::gather); }).join();
}

TEST_F(RealDevice, ReportsItsZonesOnlyToASink) {
  struct Log final : zones::Sink {
    void begin(zones::Track track, const char* name) override { text += mark(track) + name; }
    void end(zones::Track track) override { text += mark(track); }
    static std::string mark(zones::Track track) { return track == zones::Track::host ? "|" : "/"; }
    std::string text;
  } log;
  device->set_timing({.timer = Timer::host});
  set_trace_sink(&log);
  read_packed(Mode::batched);
  set_trace_sink(nullptr);
  read_packed(Mode::batched);
  EXPECT_EQ(log.text, "|induced fence||command||induced fence||command||command||command||command|/wait/");
}

}  // namespace
}  // namespace readbench
