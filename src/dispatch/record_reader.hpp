// The host's reader: it matches the records in the completion ring to the reads that were issued.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <span>

#include "dispatch/device.hpp"
#include "hugepage/ring.hpp"

namespace readbench {

// A gather of shards smaller than this reaches the sink in chunks of about this size.
inline constexpr std::size_t least_gather_chunk_bytes = std::size_t{128} << 10;

// The reads behind one doorbell.
struct ReadDescriptor {
  std::uint32_t sequence = 0;  // of the first record
  std::span<const Extent> extents;
  bool one_record = false;  // a gather, or an empty launch
  bool direct = false;      // the bytes have gone to pinned memory, so a record is only its header
};

class RecordReader {
 public:
  // `finished` is the device's count of commands, by which a record that never came can be told from a late
  // one.
  RecordReader(Ring& completion, const std::atomic<std::uint32_t>& finished)
      : ring_(completion), finished_(finished) {}

  // The issuing thread's side. Each descriptor is allocated, as upstream's are.
  void expect(const ReadDescriptor& descriptor);
  void wake() { work_.notify_one(); }

  // Ends the next wait_for_work() without work.
  void cancel_wait();

  // Forgets every read, while no thread is reading.
  void forget();

  // The reading thread's side. It sleeps until a read is queued.
  void wait_for_work();

  // After a drain() that returned false: whether another would get further, or would find a record dropped.
  [[nodiscard]] bool has_news() const;

  // True once every expected record has reached `sink`. Throws Failure, with the offset, for a record that is
  // missing, repeated or damaged.
  bool drain(ChunkSink& sink);

  // How many it has begun to read, in all.
  [[nodiscard]] std::size_t records() const { return records_; }

 private:
  bool next_descriptor();
  bool start_record();

  Ring& ring_;
  const std::atomic<std::uint32_t>& finished_;

  std::mutex mutex_;
  std::condition_variable work_;
  std::deque<std::unique_ptr<ReadDescriptor>> queue_;
  bool cancelled_ = false;

  std::unique_ptr<ReadDescriptor> current_;  // the records still to start
  std::size_t offset_ = 0;                   // of the next payload byte, in what is delivered
  std::size_t payload_left_ = 0;
  std::size_t record_left_ = 0;
  std::size_t header_left_ = 0;
  std::size_t most_at_once_ = 0;
  std::size_t records_ = 0;
};

}  // namespace readbench
