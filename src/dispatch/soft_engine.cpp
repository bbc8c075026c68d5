#include "dispatch/soft_engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"
#include "base/zones.hpp"
#include "host/memory.hpp"
#include "kernels/cache.hpp"

namespace readbench {

void SoftEngine::load(std::span<const std::byte> memory) { memory_ = memory; }

void SoftEngine::pack(const Layout& layout) {
  if (padded_bytes(layout) > memory_.size())
    throw Failure("the tensor to pack is larger than the device's memory");
  const std::size_t bytes = packed_bytes(layout);
  if (bytes > packed_.capacity()) require_memory(bytes, "the packed tensor");
  packed_.resize(bytes);
  strip(packed_.data(), memory_.data(), layout);
}

void SoftEngine::advance() {
  // The write pointer moves after each chunk, so that a reader on another thread can start early.
  constexpr std::size_t chunk_bytes = 128 * kib;
  while (!idle() && has_room()) {
    zones::zone(zones::Track::device, "write", [&] {
      if (record_left_ == 0) start_record();
      write_chunk(completion_.reserve(std::min({chunk_bytes, record_left_, completion_.room()})));
      drain_stores();
      completion_.publish();
    });
    // Release: whoever sees a command as finished must also see its record.
    if (record_left_ == 0) finished_.store(command_.sequence + 1, std::memory_order_release);
  }
}

void SoftEngine::start_record() {
  format_.read(issue_, command_);
  const std::size_t size = command_.route.packed ? packed_.size() : memory_.size();
  for (const auto& [offset, bytes] : command_.pieces) {
    if (offset > size || bytes > size - offset) {
      throw Failure(
          fmt::format("a command reads {} B at offset {}, past the device's {} B", bytes, offset, size));
    }
  }
  piece_ = 0;
  if (command_.route.direct) {
    const std::size_t offset = command_.target_offset;
    const std::size_t bytes = std::exchange(command_.payload_bytes, 0);
    if (offset > target_.size() || bytes > target_.size() - offset) {
      throw Failure(fmt::format("a command writes {} B at offset {}, past the target's {} B", bytes, offset,
                                target_.size()));
    }
    relay_pieces(target_.subspan(offset, bytes));
  }
  record_left_ = record_bytes(command_.payload_bytes);
}

void SoftEngine::write_chunk(std::span<std::byte> chunk) {
  const bool first = record_left_ == record_bytes(command_.payload_bytes);
  record_left_ -= chunk.size();
  if (first) {
    const RecordHeader header{.sequence = command_.sequence, .payload_bytes = command_.payload_bytes};
    copy_to_dram(chunk.data(), std::as_bytes(std::span(&header, 1)));
    chunk = chunk.subspan(sizeof header);
  }
  relay_pieces(chunk);
}

void SoftEngine::relay_pieces(std::span<std::byte> place) {
  const auto source = command_.route.packed ? std::span<const std::byte>(packed_) : memory_;
  while (!place.empty() && piece_ < command_.pieces.size()) {
    auto& [offset, bytes] = command_.pieces[piece_];
    const std::size_t size = std::min(bytes, place.size());
    copy_to_dram(place.data(), source.subspan(offset, size));
    place = place.subspan(size);
    offset += size;
    bytes -= size;
    if (bytes == 0) ++piece_;
  }
}

}  // namespace readbench
