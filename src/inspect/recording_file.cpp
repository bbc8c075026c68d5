#include "inspect/recording_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <string>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "inspect/chrome_writer.hpp"
#include "inspect/trace_bytes.hpp"

namespace readbench::inspect {
namespace {

namespace fs = std::filesystem;

std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const bool whole = deflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_in == text.size();
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (!whole) throw Failure("cannot compress the trace", {"give it a name that does not end in .gz"});
  return packed;
}

// t.json.gz, or else t-2.json.gz, and so on.
fs::path first_free_name(const fs::path& wanted) {
  const auto name = wanted.filename().string();
  const auto stem_end = std::min(name.rfind(".json"), wanted.stem().native().size());
  auto path = wanted;
  std::error_code ignored;
  for (int number = 2; fs::exists(fs::symlink_status(path, ignored)); ++number)
    path.replace_filename(std::string(name).insert(stem_end, "-" + std::to_string(number)));
  return path;
}

// Makes other recordings wait between our look at a file and our replacing it.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& file)
      : folder_(open((file.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    // Not for ever, since a script that we run within may hold this very lock.
    for (int tries = 0; folder_ >= 0 && tries < 500; ++tries) {
      if (flock(folder_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
  ~FolderLock() {
    if (folder_ >= 0) close(folder_);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int folder_;
};

}  // namespace

RecordingFile::RecordingFile(const std::optional<fs::path>& named)
    : path_(named.value_or("readbench-trace.json")) {
  require_writable(named ? path_ : first_free_name(path_));
  std::error_code absent;
  const auto written = fs::last_write_time(path_, absent);
  if (named && !absent && !is_stream(path_)) older_ = written;
}

fs::path RecordingFile::likely_path() const {
  return older_ || is_stream(path_) ? path_ : first_free_name(path_);
}

RecordingFile::Saved RecordingFile::save(const Timeline& timeline) const {
  auto text = chrome_trace_text(timeline);
  const bool too_large = text.size() > max_trace_bytes;
  if (path_.extension() == ".gz") text = gzipped(std::move(text));
  return {write(text), too_large};
}

fs::path RecordingFile::write(std::string_view bytes) const {
  if (is_stream(path_)) {
    replace_file(path_, bytes);
    return path_;
  }
  if (older_) {
    const FolderLock lock(path_);
    if (older_is_untouched()) {
      replace_file(path_, bytes);
      return path_;
    }
  }
  for (;;) {
    if (auto path = first_free_name(path_); create_file(path, bytes)) return path;
  }
}

std::optional<fs::path> RecordingFile::set_older_aside() const {
  if (!older_) return {};
  const FolderLock lock(path_);
  if (!older_is_untouched()) return {};
  auto aside = first_free_name(path_.string() + ".old");
  fs::rename(path_, aside);
  return aside;
}

bool RecordingFile::older_is_untouched() const {
  std::error_code gone;
  return fs::last_write_time(path_, gone) == older_;
}

}  // namespace readbench::inspect
