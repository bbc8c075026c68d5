#include "base/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "support/errors.hpp"
#include "support/folder.hpp"

namespace readbench {
namespace {

TEST(Files, CreatingNeverReplacesAndLeavesNoDraft) {
  const TempFolder folder;
  EXPECT_TRUE(create_file(folder.path() / "a", "first"));
  EXPECT_FALSE(create_file(folder.path() / "a", "second"));
  EXPECT_EQ(folder.read("a"), "first");
  std::filesystem::create_symlink("a", folder.path() / "link");
  replace_file(folder.path() / "link", "third");
  EXPECT_EQ(folder.read("a"), "third");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST(Files, APlaceThatCannotBeWrittenIsFoundBeforehand) {
  const TempFolder folder;
  EXPECT_THAT(error_text<UsageError>([&] { require_writable(folder.path() / "no" / "a"); }),
              testing::HasSubstr("No such file"));
  EXPECT_THAT(error_text<UsageError>([&] { require_writable(folder.path()); }),
              testing::HasSubstr("Is a directory"));
  EXPECT_THAT(error_text<Failure>([] { replace_file("/dev/full", "x"); }), testing::HasSubstr("No space"));
}

TEST(Files, ADescriptorsFileIsAppendedToAndNeverReplaced) {
  const TempFolder folder;
  replace_file(folder.path() / "log", "first ");
  const int log = open((folder.path() / "log").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  std::filesystem::create_symlink("/dev/fd/" + std::to_string(log), folder.path() / "link");
  replace_file("/proc/self/fd/" + std::to_string(log), "second ");
  replace_file(folder.path() / "link", "third");
  close(log);
  EXPECT_EQ(folder.read("log"), "first second third");
  EXPECT_FALSE(is_stream(folder.path() / "log"));
}

TEST(Files, AnInputIsNeverReplacedUnderAnyName) {
  const TempFolder folder;
  const auto input = folder.path() / "input";
  replace_file(input, "kept");
  protect_input(input);
  std::filesystem::create_symlink("input", folder.path() / "soft");
  std::filesystem::create_hard_link(input, folder.path() / "hard");
  for (const char* name : {"input", "./input", "soft", "hard"}) {
    EXPECT_THROW(require_writable(folder.path() / name), UsageError) << name;
    EXPECT_THAT(error_text<UsageError>([&] { replace_file(folder.path() / name, "lost"); }),
                testing::HasSubstr("would replace the input"));
  }
  EXPECT_EQ(folder.read("input"), "kept");
}

TEST(Files, AnInputThatIsAlsoAnOutputIsRefusedWhicheverComesFirst) {
  const TempFolder folder;
  replace_file(folder.path() / "a", "kept");
  require_writable(folder.path() / "a");
  EXPECT_THROW(protect_input(folder.path() / "a"), UsageError);
}

TEST(Files, AReplacedFileKeepsItsPermissionsAndAReadOnlyOneIsRefused) {
  const TempFolder folder;
  const auto file = folder.path() / "a";
  replace_file(file, "first");
  for (const auto mode : {std::filesystem::perms{0600}, std::filesystem::perms{0766}}) {
    std::filesystem::permissions(file, mode);
    replace_file(file, "second");
    EXPECT_EQ(std::filesystem::status(file).permissions(), mode);
  }
  std::filesystem::permissions(file, std::filesystem::perms{0444});
  EXPECT_THAT(error_text<UsageError>([&] { require_writable(file); }), testing::HasSubstr("read-only"));
  EXPECT_THROW(replace_file(file, "third"), Failure);
  EXPECT_EQ(folder.read("a"), "second");
}

TEST(Files, NumbersOfProc) {
  EXPECT_EQ(keyed_number("MemFree: 1 kB\nMemAvailable:   12 kB\n", "MemAvailable:"), 12 * 1024);
  EXPECT_EQ(keyed_number("nr_throttled 7\n", "nr_throttled "), 7);
  EXPECT_EQ(keyed_number("nr_throttled 7\n", "other "), std::nullopt);
}

}  // namespace
}  // namespace readbench
