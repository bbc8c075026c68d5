// The ways to get a tensor's useful bytes, and the steps that each one comes to on a given device.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "dispatch/device.hpp"
#include "readback/host_type.hpp"
#include "scenario/workload.hpp"

namespace readbench {

// What the host does with each chunk that lands.
enum class Reading {
  none,        // the device wrote to the buffer itself
  copy,        // the copy kernel
  copy_pages,  // the copy kernel for each row, which drops page padding as upstream's reader does
  strip,       // the strip kernel
  decode,      // readbench::decode, which strips and converts
};

// On a mesh, every device is read by the same steps.
struct ReadSteps {
  std::vector<Extent> extents;
  Mode mode = Mode::per_core;
  bool pack_on_device = false;
  Reading reading = Reading::copy;
  bool staged = false;         // the bytes land in a second buffer, and are stripped from there
  bool keeps_padding = false;  // the output is what the device sent
  std::size_t moved_bytes = 0;
  std::size_t landed_bytes = 0;     // of the buffer that the read fills
  std::size_t output_bytes = 0;     // after the passes, and before any join
  std::size_t copy_page_bytes = 0;  // if set, Reading::copy takes a page at a time
  bool direct = false;              // a card writes straight into pinned memory
  bool skips_gaps = false;          // the extents leave out parts of the device's image

  StripPass strip_pass = StripPass::library;  // a Python program's only where its passes do follow the read
  HostType to = HostType::unchanged;          // any other only if values change
  bool joins = false;                         // several devices' parts

  [[nodiscard]] bool converts() const { return to != HostType::unchanged; }

  // Calls `use` with each part of `bytes`, which start at `offset` in what is delivered, and with the part's
  // offset in the device's image.
  template <class Use>
  void for_each_run(std::size_t offset, std::span<const std::byte> bytes, Use use) const {
    if (!skips_gaps) return use(offset, bytes);
    auto extent = std::prev(std::ranges::upper_bound(extents, offset, {}, &Extent::target_offset));
    for (; !bytes.empty(); ++extent) {
      const std::size_t skipped = offset - extent->target_offset;
      const std::size_t size = std::min(bytes.size(), extent->row_bytes - skipped);
      use(extent->offset + skipped, bytes.first(size));
      bytes = bytes.subspan(size);
      offset += size;
    }
  }
};

// Empty if the device can read the workload this way.
std::optional<std::string> why_unsupported(const Workload& workload, Strategy strategy, Mode mode,
                                           const DeviceInfo& device, HostType to = HostType::unchanged,
                                           StripPass strip_pass = StripPass::library);

// Throws Unavailable with that reason.
ReadSteps steps_for(const Workload& workload, Strategy strategy, Mode mode, const DeviceInfo& device,
                    HostType to = HostType::unchanged, StripPass strip_pass = StripPass::library);

}  // namespace readbench
