// The ways to get a tensor's useful bytes, and the steps that each one comes to on a given device.
#pragma once

#include <cstddef>
#include <optional>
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

struct ReadSteps {
  std::vector<Extent> extents;
  Mode mode = Mode::per_core;
  bool pack_on_device = false;
  Reading reading = Reading::copy;
  bool staged = false;         // the bytes land in a second buffer, and are stripped from there
  bool keeps_padding = false;  // the output is what the device sent
  std::size_t moved_bytes = 0;
  std::size_t output_bytes = 0;
  std::size_t copy_page_bytes = 0;  // if set, Reading::copy takes a page at a time
  bool direct = false;              // a card writes straight into pinned memory
  bool skips_gaps = false;          // the extents leave out parts of the device's image

  StripPass strip_pass = StripPass::library;  // where `staged`

  HostType to = HostType::unchanged;  // any other only if values change
  std::size_t between_bytes = 0;      // of the buffer between the plain conversion and the pass beside it

  [[nodiscard]] bool converts() const { return to != HostType::unchanged; }
};

// Empty if the device can read the workload this way.
std::optional<std::string> why_unsupported(const Workload& workload, Strategy strategy, Mode mode,
                                           const DeviceInfo& device, HostType to = HostType::unchanged);

// Throws Unavailable with that reason.
ReadSteps steps_for(const Workload& workload, Strategy strategy, Mode mode, const DeviceInfo& device,
                    HostType to = HostType::unchanged, StripPass strip_pass = StripPass::library);

}  // namespace readbench
