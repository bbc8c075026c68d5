#include "results/result_files.hpp"

#include <sys/resource.h>

#include <csignal>

#include "results/csv_writer.hpp"
#include "support/errors.hpp"
#include "support/folder.hpp"

namespace readbench {
namespace {

using testing::HasSubstr;

const StepRows one_figure{.step = "copy", .measurements = {{"time(s)", 1}}};

std::ptrdiff_t files_in(const TempFolder& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

TEST(ResultFiles, AreValidBeforeAndAfterEachSave) {
  const TempFolder folder;
  ResultFiles files(folder.path() / "new", "a", {});
  files.add(one_figure);
  EXPECT_EQ(folder.read("new/measurement_a.csv"), measurement_csv_header);
  EXPECT_EQ(folder.read("new/run_a.csv"), run_csv({}));
  files.save({.model = "later"});
  EXPECT_EQ(folder.read("new/measurement_a.csv"),
            std::string(measurement_csv_header) + measurement_csv_rows(one_figure));
  EXPECT_THAT(folder.read("new/run_a.csv"), HasSubstr(",later,"));
}

TEST(ResultFiles, ATakenStartGetsASuffix) {
  const TempFolder folder;
  const ResultFiles first(folder.path(), {}, {});
  const ResultFiles second(folder.path(), {}, {});
  EXPECT_EQ(first.run_path().filename(), "run_1970-01-01T00:00:00+0000.csv");
  EXPECT_EQ(second.measurement_path().filename(), "measurement_1970-01-01T00:00:00+0000_2.csv");
}

TEST(ResultFiles, NeverTouchAnotherRunsFile) {
  for (const std::string theirs : {"run_a.csv", "measurement_a.csv"}) {
    TempFolder folder;
    folder.write(theirs, "theirs");
    EXPECT_THAT(error_text<UsageError>([&] { const ResultFiles files(folder.path(), "a", {}); }),
                HasSubstr("already"));
    EXPECT_EQ(folder.read(theirs), "theirs");
    EXPECT_EQ(files_in(folder), 1);
  }
}

TEST(ResultFiles, GiveUnusedNamesBack) {
  const TempFolder folder;
  std::optional<ResultFiles> files(std::in_place, folder.path(), "a", RunInfo{});
  EXPECT_EQ(files_in(folder), 2);
  files.reset();
  EXPECT_EQ(files_in(folder), 0);
}

TEST(ResultFiles, RefuseBadNamesAndFolders) {
  TempFolder folder;
  for (const auto& name : {std::string(), std::string("../a"), std::string(201, 'x')}) {
    EXPECT_THAT(error_text<UsageError>([&] { const ResultFiles files(folder.path(), name, {}); }),
                HasSubstr("cannot be part"));
  }
  const auto file = folder.write("file", "");
  EXPECT_THAT(error_text<UsageError>([&] { const ResultFiles files(file / "x", "a", {}); }),
              HasSubstr("cannot create"));
}

TEST(ResultFiles, AFailedSaveLeavesTheLastOne) {
  const TempFolder folder;
  ResultFiles files(folder.path(), "a", {});
  files.add(one_figure);
  files.save({});
  const auto saved = folder.read("measurement_a.csv");
  files.add({.step = std::string(5000, 'x'), .measurements = {{"time(s)", 1}}});

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{4096, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto error = error_text<Failure>([&] { files.save({}); });
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_THAT(error, HasSubstr("free some space"));
  EXPECT_EQ(folder.read("measurement_a.csv"), saved);
  EXPECT_EQ(files_in(folder), 2);
}

}  // namespace
}  // namespace readbench
