// Makes each call of the runtime fail in turn.
#include <future>
#include <set>

#include "base/error.hpp"
#include "dispatch/backends/subject.hpp"
#include "kernels/geometry.hpp"

namespace readbench {
namespace {

class Faults : public DeviceTest {
 protected:
  // Makes every kind of call, from opening the device to closing it. A new thread has to select its device.
  void session() {
    std::async(std::launch::async, [&] {
      device = subject().open();
      load(128);
      exercise();
      device.reset();
    }).get();
  }

  void exercise() {
    const Layout layout{.element_bytes = 4, .rows = 4, .columns = 2, .alignment = 32};
    const Bytes packed = delivered(memory, shards(4, 8, 32));
    const auto extents = shards(2, 16, 16);
    const Extent rows{0, 0, 8, 4, 32, 8};
    for (const auto& [timer, needs_fence] : device->info().timers) {
      device->set_timing({.timer = timer});
      for (const Mode mode : device->info().modes) {
        expect_read({.extents = extents, .mode = mode, .pack = &layout}, packed);
      }
      expect_read({});
    }
    if (device->info().supports(Mode::graph)) expect_read({.mode = Mode::graph, .launches = {.count = 2}});
    {
      Bytes target(32);
      const HostLease registered = device->register_memory(target);
      expect_read({.extents = {&rows, 1}, .target = target});
      expect_upload({.extents = {&rows, 1}, .target = target});
      device->flush();
    }
    load(256);
    device->collect();
  }

  // A call may fail unreported only where nothing is left to measure: while something is closed or switched
  // off, and while the walk of a buffer that no case needs ends early.
  static bool may_pass_unreported(const std::string& call) {
    for (const char* part :
         {"Release", "Destroy", "Free", "Unmap", "Disable", "FlushAll", "Unsubscribe", "NextRecord"}) {
      if (call.find(part) != std::string::npos) return true;
    }
    return call == "clFinish";
  }

  // False once `position` is past the last call.
  bool fail_call(std::size_t position, const std::string& only = "") {
    control.failed.clear();
    control.fail_only = only;
    control.fail_in = position;
    std::string reported;
    try {
      session();
    } catch (const Error& error) {
      reported = error.what();
      EXPECT_THAT(error.hints(), testing::Not(testing::IsEmpty())) << reported;
    }
    control.fail_in = 0;
    SCOPED_TRACE("call " + std::to_string(position) + ", " + control.failed + ": " + reported);
    if (reported.empty()) {
      EXPECT_TRUE(control.failed.empty() || may_pass_unreported(control.failed));
    } else {
      const bool walk = control.failed == "cuptiActivityGetNextRecord";
      EXPECT_THAT(reported, testing::HasSubstr(walk ? "an incomplete record" : control.failed + " failed: "));
      ever_reported.insert(control.failed);
    }
    // The error has not spoilt the device for the next case.
    if (device != nullptr) {
      load(128);
      exercise();
      device.reset();
    }
    EXPECT_THAT(control.broken_rules, testing::IsEmpty());
    EXPECT_EQ(control.live_objects, 0U);
    return !control.failed.empty() && !HasFailure();
  }

  doubles::Control& control = *subject().control;
  std::set<std::string> ever_reported;
};

TEST_F(Faults, EachCallInTurnEndsInAnErrorThatNamesIt) {
  device.reset();
  session();  // for the calls that a process makes only once, which the tests of the program cover
  control.calls.clear();
  session();
  const auto calls = control.calls;
  if (subject().backend == "opencl") {
    // Each session compiles the kernels, so only the first, a middle and the last call of each name fail.
    for (const auto& [name, count] : calls) {
      for (const std::size_t position : std::set<std::size_t>{1, (count + 1) / 2, count})
        fail_call(position, name);
    }
  } else {
    for (std::size_t position = 1; fail_call(position);) ++position;
  }
  const std::set<std::string> only_at_the_end{"cudaEventDestroy",     "cudaStreamDestroy", "hipEventDestroy",
                                              "hipStreamDestroy",     "cudaFreeHost",      "hipHostFree",
                                              "cuptiActivityDisable", "cuptiUnsubscribe"};
  for (const auto& [name, count] : calls) {
    if (only_at_the_end.contains(name) || (name.starts_with("clRelease") && name != "clReleaseMemObject"))
      continue;
    EXPECT_THAT(ever_reported, testing::Contains(name));
  }
}

TEST_F(Faults, ALackOfMemoryIsUnavailableAndNotAFailure) {
  control.fail_for_memory = true;
  control.fail_in = 1;
  EXPECT_THROW(load(100), Unavailable);
  control.fail_in = 1;
  EXPECT_THROW(device->allocate_pinned(100), Unavailable);
  control.fail_for_memory = false;
  control.fail_in = 1;
  EXPECT_THROW(load(100), Failure);
}

TEST_F(Faults, NoCopyIsLeftInFlightByAnError) {
  load(300);
  const auto extents = shards(3, 100, 100);
  Bytes target(300);
  const Request request{.extents = extents, .mode = Mode::batched, .target = target};
  device->reserve(request);
  control.fail_only =
      subject().backend == "opencl" ? "clEnqueueReadBuffer" : subject().backend + "MemcpyAsync";
  control.fail_in = 3;
  EXPECT_THROW(device->submit(request, 0), Failure);
  EXPECT_TRUE(same_bytes(std::span(target).first(200), std::span(memory).first(200)));
}

TEST_F(Faults, OpenClGivesOnlyTheEndsOfAReadAnEvent) {
  if (subject().backend != "opencl") GTEST_SKIP() << "the other runtimes record their events apart";
  load(6400);
  const auto extents = shards(64, 100, 100);
  const auto events = [&](Timer timer, Mode mode) {
    device->set_timing({.timer = timer});
    control.events_made = 0;
    expect_read({.extents = extents, .mode = mode});
    return control.events_made;
  };
  for (const Mode mode : device->info().modes) EXPECT_EQ(events(Timer::event, mode), 2U);
  EXPECT_EQ(events(Timer::activity, Mode::batched), 64U);
  EXPECT_EQ(events(Timer::host, Mode::batched), 0U);
}

}  // namespace
}  // namespace readbench
