#include "inspect/layer/log_writer.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace readbench::inspect {
namespace {

constexpr std::uint32_t chunk_entries = 2048;
constexpr std::size_t chunk_bytes = chunk_entries * sizeof(LogEntry);

}  // namespace

LogWriter::LogWriter(const std::string& folder)
    : folder_(folder), path_(folder + "/" + log_name_prefix + "XXXXXX") {
  if (const int file = mkostemp(path_.data(), O_CLOEXEC); file >= 0) close(file);
  append({.kind = EntryKind::process, .process = static_cast<std::uint32_t>(getpid())});
}

LogWriter::Added LogWriter::add(const LogEntry& entry) {
  const std::scoped_lock lock(mutex_);
  return append(entry);
}

EntryId LogWriter::text(std::string_view whole) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = texts_.find(whole); known != texts_.end()) return known->second;
  EntryId last = 0;
  for (auto rest = whole; !rest.empty();) {
    LoggedText text{.earlier_part = last};
    rest.remove_prefix(rest.copy(text.part.data(), text.part.size()));
    last = append({.kind = EntryKind::text, .text = text}).id;
  }
  texts_.emplace(whole, last);
  return last;
}

LogWriter::Added LogWriter::append(LogEntry entry) {
  if (!stopped_ && entries_ % chunk_entries == 0 && !grow()) {
    stopped_ = true;
    // Another user's process, or one that has outlived `record`, cannot reach the folder.
    if (unlink((folder_ + "/" + nothing_lost_file).c_str()) != 0 && access(folder_.c_str(), W_OK) != 0)
      std::fprintf(stderr, "readbench: process %d is not recorded: it cannot write to %s\n", getpid(),
                   folder_.c_str());
  }
  if (stopped_) return {};
  LogEntry* place = chunk_ + entries_ % chunk_entries;
  // The kind makes an entry count, so it comes last: the process may die at any instruction.
  auto kind = std::exchange(entry.kind, EntryKind::unused);
  *place = entry;
  __atomic_store(&place->kind, &kind, __ATOMIC_RELEASE);
  return {entries_++, place};
}

// The file is opened each time, since a program may close descriptors that it does not know. The blocks are
// reserved first: a full disk would otherwise end the program with SIGBUS, as a size limit would with
// SIGXFSZ. A mapping keeps the lock, until this process ends or becomes another program.
bool LogWriter::grow() {
  const auto offset = static_cast<off_t>(entries_ * sizeof(LogEntry));
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (entries_ == most_log_entries || offset + chunk_bytes > limit.rlim_cur) return false;
  const int file = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  flock(file, LOCK_SH);
  void* mapped = MAP_FAILED;
  if (posix_fallocate(file, offset, chunk_bytes) == 0)
    mapped = mmap(nullptr, chunk_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  close(file);
  if (mapped == MAP_FAILED) return false;
  madvise(mapped, chunk_bytes, MADV_DONTFORK);
#ifdef MADV_POPULATE_WRITE
  madvise(mapped, chunk_bytes, MADV_POPULATE_WRITE);  // cheaper than a fault for each page
#endif
  chunk_ = static_cast<LogEntry*>(mapped);
  return true;
}

}  // namespace readbench::inspect
