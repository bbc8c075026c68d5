// What only a double can show of the CUDA and HIP plug-ins: exact times, exact calls, and several devices.
#include <cstdlib>
#include <thread>
#include <tuple>

#include "base/stopwatch.hpp"
#include "base/units.hpp"
#include "dispatch/backends/loader.hpp"
#include "dispatch/backends/queue/node_preference.hpp"
#include "dispatch/backends/subject.hpp"
#include "support/errors.hpp"

namespace readbench {
namespace {

class GpuDouble : public DeviceTest {
 protected:
  void SetUp() override { load(400); }

  [[nodiscard]] bool has_activity() const { return device->info().timers.size() == 3; }

  // For a setting of the double that a device reads as it opens.
  void reopen() {
    device = subject().open();
    load(400);
  }

  // The calls of the timed loop alone, without their prefix.
  std::map<std::string, std::size_t> timed_calls(Timing timing, Mode mode) {
    const Request request{.extents = extents, .mode = mode};
    Assembler sink(memory.size());
    device->set_timing(timing);
    device->reserve(request);
    device->collect();
    control.calls.clear();
    read_until_landed(*device, request, sink);
    std::map<std::string, std::size_t> calls;
    for (const auto& [name, count] : control.calls) calls[name.substr(subject().backend.size())] = count;
    return calls;
  }

  doubles::Control& control = *subject().control;
  const std::vector<Extent> extents = shards(4, 100, 100);
};

TEST_F(GpuDouble, TheDoubleDefersItsWorkUntilAWait) {
  Bytes target(400);
  const Request request{.extents = extents, .mode = Mode::batched, .target = target};
  device->submit(request, 0);
  EXPECT_TRUE(same_bytes(target, Bytes(400)));
  device->advance();
  EXPECT_TRUE(same_bytes(target, memory));
}

TEST_F(GpuDouble, TheDoubleCatchesABadPitchAndALeak) {
  // The device trusts the extents that it has reserved, so a later change reaches the runtime.
  Extent rows{0, 0, 10, 4, 20, 10};
  Bytes target(40);
  const Request request{.extents = {&rows, 1}, .target = target};
  device->reserve(request);
  rows.pitch = 9;
  EXPECT_THROW(device->submit(request, 0), Failure);
  EXPECT_THAT(std::exchange(control.broken_rules, {}), testing::ElementsAre(testing::HasSubstr("a pitch")));

  const std::size_t before = control.live_objects;
  const HostLease lease = device->allocate_pinned(1);
  EXPECT_EQ(control.live_objects, before + 1);
}

TEST_F(GpuDouble, TheTimedLoopMakesOnlyTheCallsOfABareOne) {
  using Calls = std::map<std::string, std::size_t>;
  const Timing bare{.timer = Timer::host, .fences = false};
  EXPECT_EQ(timed_calls(bare, Mode::per_core), (Calls{{"MemcpyAsync", 4}, {"StreamSynchronize", 4}}));
  EXPECT_EQ(timed_calls(bare, Mode::batched), (Calls{{"MemcpyAsync", 4}, {"StreamSynchronize", 1}}));
  EXPECT_EQ(timed_calls(bare, Mode::gather),
            (Calls{{"LaunchKernel", 1}, {"MemcpyAsync", 1}, {"StreamSynchronize", 1}}));
  EXPECT_EQ(timed_calls({.timer = Timer::event}, Mode::per_core),
            (Calls{{"EventRecord", 2}, {"MemcpyAsync", 4}, {"StreamSynchronize", 4}}));
  EXPECT_EQ(timed_calls(bare, Mode::graph), (Calls{{"GraphLaunch", 1}, {"StreamSynchronize", 1}}));
  EXPECT_EQ(timed_calls(bare, Mode::gather_mapped),
            (Calls{{"HostGetDevicePointer", 1}, {"LaunchKernel", 1}, {"StreamSynchronize", 1}}));
  if (device->info().supports(Mode::batch_api)) {
    EXPECT_EQ(timed_calls(bare, Mode::batch_api), (Calls{{"MemcpyBatchAsync", 1}, {"StreamSynchronize", 1}}));
  }
  if (has_activity()) {
    EXPECT_EQ(timed_calls({.timer = Timer::activity}, Mode::batched),
              (Calls{{"MemcpyAsync", 4}, {"StreamSynchronize", 1}}));
  }
}

TEST_F(GpuDouble, AGraphIsBuiltOnceWhileOtherRequestsTakeTurns) {
  Bytes one(400);
  Bytes other(400);
  const auto builds_after_a_round = [&] {
    expect_read({.extents = extents, .mode = Mode::graph, .target = one});
    expect_read({.extents = extents, .mode = Mode::batched, .target = one});
    expect_read({.extents = extents, .mode = Mode::graph, .target = other});
    return control.calls[subject().backend + "GraphInstantiateWithFlags"];
  };
  EXPECT_EQ(builds_after_a_round(), 2U);
  load(400);
  EXPECT_EQ(builds_after_a_round(), 2U);
  const HostLease registered = device->register_memory(one);
  EXPECT_EQ(builds_after_a_round(), 3U);
  load(4000);  // which moves the device's memory
  EXPECT_EQ(builds_after_a_round(), 5U);
}

TEST_F(GpuDouble, SplitsBatchesAndGraphsAt8192Copies) {
  load(16'385);
  for (const auto& [mode, call] :
       {std::pair(Mode::batch_api, "MemcpyBatchAsync"), {Mode::graph, "GraphLaunch"}}) {
    if (!device->info().supports(mode)) continue;
    const auto many = shards(16'385, 1, 1);
    EXPECT_EQ(expect_read({.extents = many, .mode = mode}).doorbells, 1U);
    EXPECT_EQ(control.calls[subject().backend + call], 3U);
  }
}

TEST_F(GpuDouble, PinsOnTheNodeThatWasAskedForAndThenRestoresThePolicy) {
  if (!NodePreference(0).holds()) GTEST_SKIP() << "this process may not set a memory policy for node 0";
  device->allocate_pinned(100, 0);
  EXPECT_THAT(control.pinned_node, testing::Optional(0));
  device->allocate_pinned(100);
  EXPECT_FALSE(control.pinned_node);
}

TEST_F(GpuDouble, LeavesCuptiToAnotherProfiler) {
  if (!has_activity()) GTEST_SKIP() << "there is no activity timer";
  control.other_profiler = true;
  control.calls.clear();
  EXPECT_THAT(error_text<Unavailable>([&] { device->set_timing({.timer = Timer::activity}); }),
              testing::HasSubstr("another profiler"));
  EXPECT_THAT(control.calls, testing::IsEmpty());
  EXPECT_TRUE(expect_read({.extents = extents}).device_seconds);
}

TEST_F(GpuDouble, LoadingAgainIsOneCopyAndItsWait) {
  control.calls.clear();
  device->load(memory);
  const std::string prefix = subject().backend;
  EXPECT_THAT(control.calls, testing::ElementsAre(testing::Pair(prefix + "MemcpyAsync", 1U),
                                                  testing::Pair(prefix + "StreamSynchronize", 1U)));
}

TEST_F(GpuDouble, EventsIncludeQueueingAndActivityDoesNot) {
  control.queue_ns = 50'000;
  const auto nanoseconds = [&](Timer timer, Mode mode) {
    device->set_timing({.timer = timer});
    return expect_read({.extents = extents, .mode = mode}).device_seconds.value() * 1e9;
  };
  for (const auto& [mode, commands] :
       {std::pair(Mode::per_core, 4.0), {Mode::batched, 4.0}, {Mode::gather, 2.0}}) {
    EXPECT_NEAR(nanoseconds(Timer::event, mode), commands * (50'000 + doubles::command_ns), 1);
    if (!has_activity()) continue;
    EXPECT_NEAR(nanoseconds(Timer::activity, mode), commands * doubles::command_ns, 1);
  }
}

TEST_F(GpuDouble, TimesAddUpOverMoreRequestsThanEventsAndBuffersHold) {
  const Request request{.extents = extents, .mode = Mode::batched};
  Assembler sink(400);
  for (const auto& [timer, needs_fence] : device->info().timers) {
    if (needs_fence) continue;
    device->set_timing({.timer = timer});
    for (int i = 0; i < 500; ++i) read_until_landed(*device, request, sink);
    EXPECT_NEAR(device->collect().device_seconds.value() * 1e9, 500 * 4 * doubles::command_ns, 10);
  }
}

TEST_F(GpuDouble, ALostActivityRecordFailsOnlyItsOwnCase) {
  if (!has_activity()) GTEST_SKIP() << "there is no activity timer";
  device->set_timing({.timer = Timer::activity});
  for (const auto& [loss, cause] : {std::pair(doubles::Loss::silent, "CUPTI recorded"),
                                    {doubles::Loss::dropped, "CUPTI dropped 1 record"},
                                    {doubles::Loss::untimed, "lacks its times"}}) {
    for (const Mode mode : device->info().modes) {
      for (const std::size_t position : {0, 1}) {
        if (mode == Mode::gather_mapped && position > 0) continue;  // it is one command
        const Request request{.extents = extents, .mode = mode};
        control.loss = loss;
        control.lose_after = position;
        EXPECT_THAT(error_text<Failure>([&] { expect_read(request); }), testing::HasSubstr(cause));
        EXPECT_TRUE(expect_read(request).device_seconds);
      }
    }
  }
}

TEST_F(GpuDouble, TracingIsOnOnlyUnderTheActivityTimer) {
  for (const Timer timer : {Timer::host, Timer::activity, Timer::event}) {
    if (timer == Timer::activity && !has_activity()) continue;
    device->set_timing({.timer = timer});
    EXPECT_EQ(control.tracing, timer == Timer::activity);
  }
}

TEST_F(GpuDouble, TwoDevicesWorkInTurnFromAnyThread) {
  control.devices = 2;
  auto other = open_real_device(subject().backend, 1);
  EXPECT_EQ(device->info().bus_address, "0000:3b:00.0");
  EXPECT_EQ(other->info().bus_address, "0000:3c:00.0");
  EXPECT_EQ(other->info().model, "Test double 1");
  const auto take_turn = [&] {
    std::swap(device, other);
    load(400);
    for (const auto& [timer, needs_fence] : device->info().timers) {
      device->set_timing({.timer = timer});
      expect_read({.extents = extents, .mode = Mode::gather});
    }
  };
  for (int turn = 0; turn < 2; ++turn) take_turn();
  std::thread(take_turn).join();
}

TEST_F(GpuDouble, AnOlderDriverHasNoBatchCall) {
  if (subject().backend != "cuda") GTEST_SKIP() << "only CUDA's driver has a version of its own";
  control.driver_version = 12'070;
  EXPECT_FALSE(subject().open()->info().supports(Mode::batch_api));
}

TEST_F(GpuDouble, ABatchReachesRegisteredMemoryByTheDevicesAddressWhereItMust) {
  if (subject().backend != "cuda" || !device->info().supports(Mode::batch_api))
    GTEST_SKIP() << "it needs CUDA 12.8";
  control.host_address_reaches_registered = false;
  Bytes buffer(410);
  const Request request{.extents = extents, .mode = Mode::batch_api, .target = std::span(buffer).subspan(10)};
  {
    // This device was opened before, and so takes the host's address for good.
    const HostLease registered = device->register_memory(buffer);
    EXPECT_THROW(expect_read(request), Failure);
    EXPECT_THAT(std::exchange(control.broken_rules, {}),
                testing::ElementsAre(testing::HasSubstr("host's address")));
  }
  reopen();
  const HostLease registered = device->register_memory(buffer);
  expect_read(request);
  expect_upload(request);
}

TEST_F(GpuDouble, HipsBatchCallComesWithRocm71AndIsALoopUntil714) {
  if (subject().backend != "hip") GTEST_SKIP() << "it is about HIP";
  for (const auto& [version, has_call, loops] :
       {std::tuple(70'000'000, false, true), {70'253'211, true, true}, {71'460'850, true, false}}) {
    control.runtime_version = version;
    reopen();
    ASSERT_EQ(device->info().supports(Mode::batch_api), has_call);
    EXPECT_FALSE(device->info().caveat(Mode::batched));
    if (!has_call) continue;
    EXPECT_EQ(device->info().caveat(Mode::batch_api).has_value(), loops);
    Bytes target(400);
    expect_read({.extents = extents, .mode = Mode::batch_api, .target = target});
    expect_upload({.extents = extents, .mode = Mode::batch_api, .target = target});
  }
}

TEST_F(GpuDouble, HipsSmallCopiesCountAsKernels) {
  if (subject().backend != "hip") GTEST_SKIP() << "it is about HIP";
  const std::vector<Extent> around_the_limit{{0, 0, 16 * kib}, {0, 16 * kib, 16 * kib + 1}};
  const auto kernels = [&](int version, const char* variable = "READBENCH_UNUSED", const char* value = "") {
    control.runtime_version = version;
    setenv(variable, value, 1);
    reopen();
    unsetenv(variable);
    load(17 * kib);
    return expect_read({.extents = around_the_limit, .mode = Mode::batched}).kernels.value();
  };
  EXPECT_EQ(kernels(60'342'131), 0U);
  EXPECT_EQ(kernels(70'253'211), 1U);
  EXPECT_EQ(kernels(70'253'211, "GPU_FORCE_BLIT_COPY_SIZE", "0"), 0U);
  EXPECT_EQ(kernels(60'342'131, "GPU_FORCE_BLIT_COPY_SIZE", "64"), 2U);
  EXPECT_EQ(kernels(60'342'131, "HSA_ENABLE_SDMA", "0"), 2U);
}

TEST_F(GpuDouble, ActivityTimesAGraphHoweverCuptiRecordsIt) {
  if (!has_activity()) GTEST_SKIP() << "there is no activity timer";
  device->set_timing({.timer = Timer::activity});
  for (const auto form : {doubles::GraphRecords::kernels, doubles::GraphRecords::twice}) {
    control.graph_records = form;
    const Counters counters = expect_read({.extents = extents, .mode = Mode::graph});
    EXPECT_NEAR(counters.device_seconds.value() * 1e9, 4 * doubles::command_ns, 1);
  }
}

TEST_F(GpuDouble, APlantedCliffCostsOnlyItsOwnKindOfCommand) {
  const auto planted_ns = [&](Mode mode) {
    return expect_read({.extents = extents, .mode = mode}).device_seconds.value() * 1e9 -
           4 * doubles::command_ns;
  };
  control.costs["graph"] = {.small_ns = 90'000, .cliff_bytes = 101, .large_ns = 10'000};
  const auto start = steady_now();
  EXPECT_NEAR(planted_ns(Mode::graph), 360'000, 1);
  EXPECT_GE((steady_now() - start).count(), 360'000) << "the wait ended before the planted time";
  EXPECT_NEAR(planted_ns(Mode::batched), 0, 1);
  control.costs["graph"].cliff_bytes = 100;
  EXPECT_NEAR(planted_ns(Mode::graph), 40'000, 1);
}

TEST_F(GpuDouble, NoDeviceIsUnavailableWithTheRuntimesReason) {
  control.devices = 0;
  EXPECT_THAT(error_text<Unavailable>([&] { count_devices(subject().backend); }),
              testing::HasSubstr("the double's reason (" + subject().backend + "ErrorNoDevice)"));
}

}  // namespace
}  // namespace readbench
