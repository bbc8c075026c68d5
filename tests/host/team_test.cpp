#include "host/team.hpp"

#include <thread>

#include "support/errors.hpp"

namespace readbench {
namespace {

TEST(Team, EveryMemberRunsEachJobOnItsOwnCpuAndKeepsItsThread) {
  const auto cpus = allowed_cpus();
  Team team({cpus.front(), cpus.back(), cpus.front()});
  std::vector<std::thread::id> threads(3);
  std::vector<int> jobs(3);
  team.run([&](std::size_t member) { threads[member] = std::this_thread::get_id(); });
  for (int job = 0; job < 50; ++job) {
    const auto span = team.run(
        [&](std::size_t member) { jobs[member] += threads[member] == std::this_thread::get_id() ? 1 : 0; });
    for (std::size_t member = 0; member < 3; ++member) EXPECT_GE(span, team.time_of(member));
  }
  EXPECT_THAT(jobs, testing::Each(50));
  EXPECT_TRUE(team.worker_watches().at(0).pinned());
  EXPECT_THAT(team.worker_watches().at(0).seen, testing::ElementsAre(cpus.back()));
}

TEST(Team, AWorkersErrorReachesTheCallerOnce) {
  Team team(std::vector(2, allowed_cpus().front()));
  const auto fail = [](std::size_t member) {
    if (member == 1) throw Failure("from the worker");
  };
  EXPECT_EQ(error_text<Failure>([&] { team.run(fail); }), "from the worker");
  EXPECT_NO_THROW(team.run([](std::size_t) {}));
}

TEST(PinWatch, APinThatFailedOrWasNeverSeenDoesNotCount) {
  const auto before = allowed_cpus();
  PinWatch watch{.wanted = before.back()};
  EXPECT_FALSE(watch.pinned());
  {
    const ScopedAffinity pin({before.back()});
    watch.look();
  }
  EXPECT_TRUE(watch.pinned());
  EXPECT_EQ(allowed_cpus(), before);

  Team team({before.front(), 8000});
  team.run([](std::size_t) {});
  EXPECT_FALSE(team.worker_watches().at(0).pinned());
}

}  // namespace
}  // namespace readbench
