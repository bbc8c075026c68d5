// The steps from measured figures to an answer, on figures that the tests choose.
#include <random>
#include <set>

#include "benches/catalogue.hpp"
#include "kernels/strip_kernels.hpp"
#include "questions/ceiling/conditions.hpp"
#include "questions/fit.hpp"
#include "questions/observed.hpp"
#include "questions/padding/prediction.hpp"
#include "scenario/workload_name.hpp"
#include "support/errors.hpp"
#include "support/workloads.hpp"

namespace readbench {
namespace {

std::vector<CostPoint> planted_points(double per_command) {
  std::mt19937_64 random(1);
  std::vector<CostPoint> points;
  for (const double cores : {1, 8, 64, 512, 4096}) {
    for (const double bytes : {2e7, 2048 * cores}) {
      auto& point = points.emplace_back(CostPoint{cores, bytes, {}});
      const double seconds = 5e-7 + per_command * cores + 1e-10 * bytes;
      for (int round = 0; round < (bytes == 2e7 ? 20 : 31); ++round)
        point.seconds.push_back(seconds * (0.97 + 6e-5 * static_cast<double>(random() % 1000)));
    }
  }
  return points;
}

TEST(Fit, RecoversPlantedCosts) {
  const CostFit fit = fit_costs(planted_points(3e-7));
  EXPECT_NEAR(fit.per_command_seconds.value, 3e-7, 1e-8);
  EXPECT_NEAR(fit.per_byte_seconds.value, 1e-10, 2e-12);
  EXPECT_TRUE(fit.break_even_bytes.low < 3000 && 3000 < fit.break_even_bytes.high);
  EXPECT_LT(fit.break_even_bytes.high / fit.break_even_bytes.low, 1.1);
  EXPECT_LT(fit.worst_error, 0.03);
}

TEST(Fit, NeverGoesNegativeAndRefusesWhatCannotBeSeparated) {
  EXPECT_EQ(fit_costs(planted_points(-2e-8)).per_command_seconds.value, 0);
  const std::vector<CostPoint> proportional{{1, 100, {1}}, {2, 200, {2}}};
  EXPECT_THROW(fit_costs(proportional), UsageError);
}

TEST(Prediction, InterpolatesAndExtrapolates) {
  const std::vector<SizePoint> curved{{1, 1}, {4, 16}};
  EXPECT_DOUBLE_EQ(predict_seconds(curved, 2), 4);
  const std::vector<SizePoint> straight{{1, 3}, {2, 5}};
  EXPECT_NEAR(predict_seconds(straight, 4), 9, 1e-9);
}

TEST(Prediction, IsNeverFittedOnTheSizeThatItPredicts) {
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    std::mt19937_64 random(seed);
    const Workload workload = random_workload(random);
    std::set<std::size_t> sizes{workload.geometry().padded_bytes};
    for (const auto& neighbour : neighbours_of(workload)) sizes.insert(neighbour.geometry().padded_bytes);
    ASSERT_EQ(sizes.size(), 3) << workload_name(workload);
  }
}

TEST(Prediction, StaysOnItsOwnSideOfWhereTheStripStartsToStream) {
  for (const std::size_t rows : {3200, 4064, 4096, 5000}) {
    const Workload workload{.shape = {rows, 32}};
    for (const auto& neighbour : neighbours_of(workload))
      EXPECT_EQ(is_large_strip(neighbour.geometry()), rows >= 4096) << rows;
  }
}

TEST(Observed, NamesTheStagesThatCouldAccountForIt) {
  const std::vector<StageTime> stages{
      {"destination", "", 8e-3}, {"generate", "", 1e-5}, {"copy", "", 2e-3}, {"strip", "", 1e-3}};
  const auto named = [](const char* name) { return testing::Field(&StageTime::name, name); };
  EXPECT_THAT(stages_explaining(9.9e-3, stages), testing::ElementsAre(named("destination"), named("copy")));
  EXPECT_THAT(stages_explaining(2.1e-3, stages), testing::ElementsAre(named("copy")));
  EXPECT_THAT(stages_explaining(5e-3, stages), testing::IsEmpty());
  EXPECT_THAT(stages_explaining(5, stages), testing::IsEmpty());
}

TEST(NumaMatrix, CopiesFromAndToEveryNodeOnEachNodeWithCpus) {
  const Topology topology{.cpus = {{0, 0, 0, 0}, {7, 7, 0, 2}}, .nodes = {{0}, {2}, {5}}};
  const auto groups = numa_matrix({&hugepage_copy()}, topology);
  ASSERT_EQ(groups.size(), 2);
  ASSERT_EQ(groups[1].size(), 5);
  EXPECT_THAT(groups[1][0].name(), testing::EndsWith("/cpu:7/source-node:2/dest-node:2/arm:numa-2-2-2"));
  EXPECT_THAT(groups[1][3].name(), testing::HasSubstr("/cpu:7/source-node:5/dest-node:2/"));
  EXPECT_THAT(numa_matrix({&hugepage_copy()}, {.cpus = {{}}, .nodes = {{0}}}), testing::IsEmpty());
}

}  // namespace
}  // namespace readbench
