#include "dispatch/record_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "dispatch/command_encoding.hpp"

namespace readbench {
namespace {

[[noreturn]] void fail_record(std::size_t offset, std::string_view what) {
  throw Failure(fmt::format("the record for offset {} {}", offset, what),
                {"the device did not deliver what was asked for, so no time is reported"});
}

// Sequence numbers wrap.
bool comes_before(std::uint32_t a, std::uint32_t b) { return static_cast<std::int32_t>(a - b) < 0; }

}  // namespace

void RecordReader::expect(const ReadDescriptor& descriptor) {
  auto entry = std::make_unique<ReadDescriptor>(descriptor);
  const std::lock_guard lock(mutex_);
  queue_.push_back(std::move(entry));
}

void RecordReader::cancel_wait() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  work_.notify_one();
}

void RecordReader::forget() {
  queue_.clear();
  current_.reset();
  record_left_ = 0;
  cancelled_ = false;
}

void RecordReader::wait_for_work() {
  std::unique_lock lock(mutex_);
  work_.wait(lock, [&] { return cancelled_ || !queue_.empty(); });
  cancelled_ = false;
}

bool RecordReader::has_news() const {
  return ring_.pending() != 0 ||
         (record_left_ == 0 && comes_before(current_->sequence, finished_.load(std::memory_order_relaxed)));
}

bool RecordReader::next_descriptor() {
  const std::lock_guard lock(mutex_);
  if (queue_.empty()) {
    // A read is queued before its doorbell rings, so under the lock no record can be here for a later one.
    if (ring_.pending() != 0) fail_record(offset_, "was never asked for: the device repeated the one before");
    return false;
  }
  current_ = std::move(queue_.front());
  queue_.pop_front();
  return true;
}

bool RecordReader::start_record() {
  auto& [sequence, extents, one_record, direct] = *current_;
  const auto own = one_record ? extents : extents.first(1);
  const std::size_t offset = own.empty() ? 0 : own.front().target_offset;
  const std::size_t payload =
      own.empty() || direct ? 0 : own.back().target_offset + own.back().row_bytes - offset;

  // Acquire, and before the look at the ring: a finished command's record must be visible by then.
  const bool finished = comes_before(sequence, finished_.load(std::memory_order_acquire));
  const auto pending = ring_.readable();
  if (pending.empty()) {
    if (finished) fail_record(offset, "never came: the device dropped it");
    return false;
  }
  RecordHeader header;
  std::memcpy(&header, pending.data(), sizeof header);
  if (header.mark != RecordHeader::valid) fail_record(offset, "has a damaged header");
  if (comes_before(header.sequence, sequence))
    fail_record(offset, "is an earlier one: the device repeated it");
  if (header.sequence != sequence) fail_record(offset, "never came: the device dropped it");
  if (header.payload_bytes != payload) {
    fail_record(offset, fmt::format("holds {} B instead of {} B", header.payload_bytes, payload));
  }

  // A gather's one record is read in pieces like its shards. memcpy changes its method with the length, and
  // that gain or loss would be laid at the door of the commands.
  most_at_once_ =
      record_bytes(own.size() > 1 ? std::max(own.front().row_bytes, least_gather_chunk_bytes) : payload);
  offset_ = offset;
  payload_left_ = payload;
  record_left_ = record_bytes(payload);
  header_left_ = sizeof header;
  ++records_;
  ++sequence;
  extents = extents.subspan(own.size());
  if (extents.empty()) current_.reset();
  return true;
}

bool RecordReader::drain(ChunkSink& sink) {
  for (;;) {
    if (record_left_ == 0) {
      if (!current_ && !next_descriptor()) return true;
      if (!start_record()) return false;
    }
    const auto pending = ring_.readable();
    if (pending.empty()) return false;
    const auto pages = pending.first(std::min({pending.size(), record_left_, most_at_once_}));
    const auto chunk = pages.subspan(header_left_, std::min(pages.size() - header_left_, payload_left_));
    if (!chunk.empty()) sink.take(offset_, chunk);
    ring_.release(pages.size());
    offset_ += chunk.size();
    payload_left_ -= chunk.size();
    record_left_ -= pages.size();
    header_left_ = 0;
  }
}

}  // namespace readbench
