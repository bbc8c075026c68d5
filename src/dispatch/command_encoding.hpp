// The bytes of a read command in the issue ring, and of a record in the completion ring.
//
// A read is a sequence of four slots: wait, stall, write-to-host and relay. A slot is one PCIe alignment, so
// a sequence takes 128 B, or 256 B at 64 B. The slots, their order and their sizes are tt-metal's; the fields
// in them are our own. A gather, which no upstream version has, is one sequence followed by 12 B for each
// extent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "hugepage/ring.hpp"
#include "kernels/geometry.hpp"
#include "scenario/extent.hpp"

namespace readbench {

inline constexpr std::size_t completion_page_bytes = 4096;

struct RecordHeader {
  static constexpr std::uint32_t valid = 0x4B424452;
  std::uint32_t mark = valid;
  std::uint32_t sequence = 0;
  std::uint64_t payload_bytes = 0;
};
static_assert(sizeof(RecordHeader) == 16);

constexpr std::size_t record_bytes(std::size_t payload_bytes) {
  return round_up(sizeof(RecordHeader) + payload_bytes, completion_page_bytes);
}

// Where a read takes its bytes from, and where it puts them.
struct Route {
  bool packed = false;  // from the packed tensor
  bool direct = false;  // straight to pinned memory, so its record is only a header
};

// A command as the device understands it: one record, made of these pieces of its memory.
struct ReadCommand {
  struct Piece {
    std::size_t offset;
    std::size_t bytes;
  };
  std::uint32_t sequence = 0;
  Route route;
  std::size_t target_offset = 0;
  std::size_t payload_bytes = 0;
  std::vector<Piece> pieces;
};

class CommandFormat {
 public:
  explicit CommandFormat(std::size_t pcie_alignment) : slot_bytes_(pcie_alignment >= 64 ? 64 : 32) {}

  [[nodiscard]] std::size_t sequence_bytes() const { return 4 * slot_bytes_; }
  [[nodiscard]] std::size_t gather_bytes(std::size_t extents) const {
    return sequence_bytes() + round_up(extents * entry_bytes, slot_bytes_);
  }

  // How many extents a gather can hold in `room` bytes.
  [[nodiscard]] std::size_t gather_capacity(std::size_t room) const {
    return room < sequence_bytes() ? 0 : (room - sequence_bytes()) / slot_bytes_ * slot_bytes_ / entry_bytes;
  }

  // These write with streaming stores into room that the caller has checked. They neither fence nor publish.
  void write_read(Ring& ring, std::uint32_t sequence, const Extent& extent, Route route) const;
  void write_gather(Ring& ring, std::uint32_t sequence, std::span<const Extent> extents, Route route) const;

  // Takes the next command out of the ring. Throws Failure for bytes that are no command.
  void read(Ring& ring, ReadCommand& command) const;

 private:
  static constexpr std::size_t entry_bytes = 12;  // 48 bits each of offset and size

  std::size_t slot_bytes_;
};

}  // namespace readbench
