#include "readbench/profiler.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>
#include <vector>

#include "support/folder.hpp"

namespace readbench {
namespace {

using testing::HasSubstr;
using testing::Not;

template <class Action>
std::string misuse(Action action) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "nothing was thrown";
}

TEST(Profiler, TimesNestedBlocks) {
  Profiler profiler;
  profiler.start("outer");
  const double inner =
      profiler.time("inner", 0, [] { std::this_thread::sleep_for(std::chrono::milliseconds(2)); });
  EXPECT_GE(inner, 0.002);
  EXPECT_GE(profiler.end("outer"), inner);
}

TEST(Profiler, AMeasurementNeedsAFinishedStep) {
  Profiler profiler;
  EXPECT_THAT(misuse([&] { profiler.add("copy", 0, "GB/s", 1); }), HasSubstr("never started"));
  profiler.start("copy");
  EXPECT_THAT(misuse([&] { profiler.add("copy", 0, "GB/s", 1); }), HasSubstr("has not ended"));
  profiler.end("copy");
  EXPECT_THAT(misuse([&] { profiler.add("copy", 1, "GB/s", 1); }),
              HasSubstr("iteration 1 was never started"));
  EXPECT_NO_THROW(profiler.add("copy", 0, "GB/s", 1));
}

TEST(Profiler, RefusesWhatWouldSpoilTheFile) {
  Profiler profiler;
  profiler.time("copy", 0, [] {});
  EXPECT_THAT(misuse([&] { profiler.start("copy"); }), HasSubstr("started before"));
  EXPECT_THAT(misuse([&] { profiler.end("copy"); }), HasSubstr("already ended"));
  EXPECT_THAT(misuse([&] { profiler.add("copy", 0, "time(s)", 1); }), HasSubstr("already"));
  EXPECT_THAT(misuse([&] { profiler.add("copy", 0, "GB/s", std::nan("")); }), HasSubstr("not finite"));
  EXPECT_THAT(misuse([&] { profiler.start("copy "); }), HasSubstr("blank"));
  EXPECT_THAT(misuse([&] { profiler.start(""); }), HasSubstr("empty"));
}

TEST(Profiler, JudgesTargetsByTheMedian) {
  Profiler profiler;
  std::size_t iteration = 0;
  const auto meets_after = [&](double rate) {
    profiler.time("copy", iteration, [] {});
    profiler.add("copy", iteration++, "GB/s", rate, 10);
    return profiler.meets_targets();
  };
  EXPECT_FALSE(meets_after(2));
  EXPECT_FALSE(meets_after(11));
  EXPECT_TRUE(meets_after(10));
}

TEST(Profiler, SavesFinishedStepsAndNamesTheRest) {
  const TempFolder folder;
  Profiler profiler("unet");
  profiler.tag("branch", "main");
  profiler.time("=copy", 4, [] {});
  profiler.add("=copy", 4, "GB/s", 9.5, 8);
  profiler.start("strip");
  EXPECT_EQ(profiler.save(folder.path(), "a"), folder.path() / "run_a.csv");
  EXPECT_THAT(folder.read("measurement_a.csv"), HasSubstr(",4,'=copy,GB/s,9.5,,8,,\r\n"));
  EXPECT_THAT(folder.read("measurement_a.csv"), Not(HasSubstr("strip")));
  for (const auto* part :
       {",unet,", "'strip' of iteration 0 never ended", R"(""complete"":false)", R"(""branch"":""main"")"}) {
    EXPECT_THAT(folder.read("run_a.csv"), HasSubstr(part));
  }

  profiler.end("strip");
  profiler.save(folder.path(), "a");
  EXPECT_EQ(std::ranges::count(folder.read("measurement_a.csv"), '\n'), 4);
  EXPECT_THAT(folder.read("run_a.csv"), HasSubstr(R"(""complete"":true)"));
}

TEST(Profiler, KeepsItsFiguresAfterARefusedSave) {
  TempFolder folder;
  folder.write("run_a.csv", "theirs");
  Profiler profiler;
  profiler.time("copy", 0, [] {});
  EXPECT_THROW(profiler.save(folder.path(), "a"), std::runtime_error);
  profiler.save(folder.path(), "b");
  EXPECT_EQ(folder.read("run_a.csv"), "theirs");
  EXPECT_THAT(folder.read("measurement_b.csv"), HasSubstr(",copy,time(s),"));
}

TEST(Profiler, TakesStepsFromManyThreads) {
  const TempFolder folder;
  Profiler profiler;
  std::vector<std::jthread> threads;
  for (const auto* step : {"a", "b", "c"}) {
    threads.emplace_back([&profiler, step] {
      for (std::size_t i = 0; i < 500; ++i) profiler.add(step, i, "twice", 2 * profiler.time(step, i, [] {}));
    });
  }
  threads.clear();
  profiler.save(folder.path(), "a");
  EXPECT_EQ(std::ranges::count(folder.read("measurement_a.csv"), '\n'), 1 + 3 * 500 * 2);
}

}  // namespace
}  // namespace readbench
