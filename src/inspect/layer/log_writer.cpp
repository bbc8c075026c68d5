#include "inspect/layer/log_writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace readbench::programs {
namespace {

constexpr std::uint32_t chunk_slots = 2048;
constexpr std::size_t chunk_bytes = chunk_slots * sizeof(Slot);

// As a trace, this many stay under the 2 GiB that `inspect` reads.
constexpr std::uint32_t most_slots = 2048 * chunk_slots;

}  // namespace

std::uint64_t page_faults(int whose) {
  rusage usage{};
  getrusage(whose, &usage);
  return static_cast<std::uint64_t>(usage.ru_minflt + usage.ru_majflt);
}

LogWriter::LogWriter(const std::string& folder) : path_(folder + "/log-XXXXXX") {
  const int file = mkostemp(path_.data(), O_CLOEXEC);
  stopped_ = file < 0;
  if (!stopped_) close(file);
  header_ = take();
  if (header_ == nullptr) return;
  header_->header = {.process = static_cast<std::uint32_t>(getpid()), .stopped = false};
  publish(*header_, SlotTag::header);
}

Slot* LogWriter::take() {
  if (!stopped_ && taken_ % chunk_slots == 0 && !grow()) {
    stopped_ = true;
    if (header_ != nullptr) header_->header.stopped = true;
  }
  return stopped_ ? nullptr : chunk_ + taken_++ % chunk_slots;
}

std::uint32_t LogWriter::name(std::string_view text) {
  const auto [known, added] = names_.try_emplace(std::string(text), 0);
  if (!added) return known->second;
  Slot* slot = take();
  if (slot == nullptr) return 0;
  text.copy(slot->name.data(), slot->name.size());
  publish(*slot, SlotTag::name);
  return known->second = taken_ - 1;
}

// The file is opened each time, since a program may close descriptors that it does not know. The blocks are
// reserved first: a full disk would otherwise end the program with SIGBUS, as a size limit would with
// SIGXFSZ.
bool LogWriter::grow() {
  const auto offset = static_cast<off_t>(taken_ * sizeof(Slot));
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (taken_ == most_slots || offset + chunk_bytes > limit.rlim_cur) return false;
  const int file = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  void* mapped = MAP_FAILED;
  if (posix_fallocate(file, offset, chunk_bytes) == 0)
    mapped = mmap(nullptr, chunk_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  close(file);
  if (mapped == MAP_FAILED) return false;
  chunk_ = static_cast<Slot*>(mapped);
  const auto faults_before = page_faults(RUSAGE_THREAD);
  std::memset(mapped, 0, chunk_bytes);
  own_faults_ += page_faults(RUSAGE_THREAD) - faults_before;
  return true;
}

}  // namespace readbench::programs
