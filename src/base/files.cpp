#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <mutex>
#include <random>
#include <sstream>
#include <vector>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace readbench {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const fs::path& path, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw Failure(fmt::format("cannot write {}: {}", path.string(), std::strerror(error)),
                {full ? "free some space there, or choose another place"
                      : "choose a place that exists and that you may write to"});
}

// Closes `file`. Returns the first error's number, or 0.
int write_and_close(int file, std::string_view content) {
  int error = 0;
  while (!content.empty() && error == 0) {
    const auto written = write(file, content.data(), content.size());
    if (written < 0 && errno != EINTR) error = errno;
    if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
  }
  return close(file) != 0 && error == 0 ? errno : error;
}

// What this process reads, and what it means to write. They are kept by name, since a removed file's inode is
// soon another's.
struct FilesInUse {
  std::mutex mutex;
  std::vector<fs::path> inputs;
  std::vector<fs::path> outputs;
};

FilesInUse& files_in_use() {
  static auto* files = new FilesInUse;  // a user's profiler may save while the program exits
  return *files;
}

void require_distinct(const fs::path& output, const fs::path& input) {
  if (std::error_code absent; !fs::equivalent(output, input, absent)) return;
  throw UsageError(fmt::format("the output {} would replace the input {}", printable(output.string()),
                               printable(input.string())),
                   {"give the output another name"});
}

// Renaming asks only for the folder's permission, and root for none, so the file's own is looked at here.
void require_replaceable(const fs::path& path) {
  struct stat old{};
  if (stat(path.c_str(), &old) != 0) return;
  auto& files = files_in_use();
  const std::scoped_lock lock(files.mutex);
  for (const auto& input : files.inputs) require_distinct(path, input);
  if ((old.st_mode & 0222) == 0 || (access(path.c_str(), W_OK) != 0 && errno == EACCES)) {
    throw Failure(fmt::format("cannot write {}: it is read-only", printable(path.string())),
                  {"give the output another name, or make that file writable"});
  }
}

// As far as we may: only root gives a file away, and not every file system has modes or access lists.
void copy_permissions(const fs::path& from, const struct stat& old, int file) {
  const bool same_group =
      fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
  constexpr const char* access_list = "system.posix_acl_access";
  std::string entries(4096, '\0');
  if (const auto bytes = getxattr(from.c_str(), access_list, entries.data(), entries.size()); bytes > 0)
    fsetxattr(file, access_list, entries.data(), static_cast<std::size_t>(bytes), 0);
  // Another group gets no more than everyone had.
  fchmod(file, old.st_mode & (same_group ? 0777 : 0707 | (old.st_mode & 07) << 3));
}

// A finished file beside `path`, under a hidden name that no reader of results takes for its own.
class Draft {
 public:
  Draft(const fs::path& path, std::string_view content)
      : name_(path.parent_path() / fmt::format(".readbench-{}-{:x}.tmp", getpid(), std::random_device{}())) {
    struct stat old{};
    const bool replaces = stat(path.c_str(), &old) == 0;
    const int file = open(name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
    if (file < 0) fail_to_write(path, errno);
    if (replaces) copy_permissions(path, old, file);
    const int error = write_and_close(file, content);
    if (error == 0) return;
    unlink(name_.c_str());
    fail_to_write(path, error);
  }
  ~Draft() { unlink(name_.c_str()); }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  [[nodiscard]] const char* name() const { return name_.c_str(); }

 private:
  fs::path name_;
};

std::optional<std::size_t> leading_number(std::string_view text) {
  std::size_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc{} ? std::optional(number) : std::nullopt;
}

// The descriptor of ours that /dev/stdout, /dev/fd/3 or a link to one stands for.
std::optional<int> named_descriptor(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int links = 0; links < most_links && !error; ++links) {
    if (std::error_code ignored; fs::equivalent(path.parent_path(), "/proc/self/fd", ignored)) {
      if (const auto number = leading_number(path.filename().native())) return static_cast<int>(*number);
    }
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return {};
}

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || named_descriptor(path);
}

std::optional<std::string> read_system_file(const fs::path& path) {
  const std::ifstream file(path);
  if (!file) return {};
  std::ostringstream text;
  text << file.rdbuf();
  return std::string(trim(text.str()));
}

std::optional<std::size_t> read_system_number(const fs::path& path) {
  return leading_number(read_system_file(path).value_or(""));
}

std::optional<std::size_t> keyed_number(std::string_view text, std::string_view key) {
  for (const auto& line : split(text, '\n')) {
    if (!line.starts_with(key)) continue;
    const auto value = trim(std::string_view(line).substr(key.size()));
    if (const auto number = leading_number(value)) return *number * (value.ends_with("kB") ? 1024 : 1);
  }
  return {};
}

void protect_input(const fs::path& path) {
  auto& files = files_in_use();
  const std::scoped_lock lock(files.mutex);
  for (const auto& output : files.outputs) require_distinct(output, path);
  files.inputs.push_back(path);
}

void replace_file(const fs::path& path, std::string_view content) {
  if (is_stream(path)) {
    // Opened again, a descriptor's file would have a position of its own, and later output would overwrite
    // ours.
    const auto descriptor = named_descriptor(path);
    const int file =
        descriptor ? fcntl(*descriptor, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (const int error = file < 0 ? errno : write_and_close(file, content); error != 0)
      fail_to_write(path, error);
    return;
  }
  require_replaceable(path);
  std::error_code dangling;
  const auto linked = fs::canonical(path, dangling);
  const auto& target = dangling ? path : linked;
  const Draft draft(target, content);
  if (std::rename(draft.name(), target.c_str()) != 0) fail_to_write(path, errno);
}

bool create_file(const fs::path& path, std::string_view content) {
  const Draft draft(path, content);
  // NFS has no exclusive rename, and FAT has no links.
  if (renameat2(AT_FDCWD, draft.name(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0) return true;
  if (errno != EEXIST && link(draft.name(), path.c_str()) == 0) return true;
  if (errno == EEXIST) return false;
  fail_to_write(path, errno);
}

void require_writable(const fs::path& path) {
  if (is_stream(path)) return;
  try {
    std::error_code ignored;
    if (path.filename().empty() || fs::is_directory(path, ignored)) fail_to_write(path, EISDIR);
    require_replaceable(path);
    const Draft probe(path, "\n");
  } catch (const Failure& failure) {
    throw UsageError(failure.what(), failure.hints());
  }
  auto& files = files_in_use();
  const std::scoped_lock lock(files.mutex);
  files.outputs.push_back(path);
}

fs::path plugin_folder() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "lib" / "readbench";
}

}  // namespace readbench
