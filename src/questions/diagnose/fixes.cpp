#include "questions/diagnose/fixes.hpp"

#include <fmt/format.h>

#include <array>

#include "base/units.hpp"
#include "readback/strategy.hpp"
#include "scenario/reshape.hpp"

namespace readbench {
namespace {

// With less padding than this, what the same fixes win is the reordering.
constexpr double notable_padding = 0.1;

Cause padding_or_layout(const Situation& s) {
  return s.padding_fraction >= notable_padding ? Cause::padding : Cause::layout;
}

bool has_many_commands(const Situation& s) { return s.workload.commands() > 1; }
bool allocates(const Situation& s) { return !is_reused(s.baseline[axis::dest]); }
bool is_pageable(const Situation& s) { return s.baseline[axis::host_memory] == HostMemory::pageable; }

// Whether the runtime has the call, and the baseline's several copies do not use it yet.
bool could_use(const Situation& s, Mode mode, const std::string& call) {
  return has_many_commands(s) && !call.empty() && s.baseline[axis::mode] != mode;
}

Remedy pack_on_device(const Situation& s) {
  const Cause cause = padding_or_layout(s);
  return {
      cause,
      cause == Cause::padding ? "Packing on the device" : "Putting the tensor in row order on the device",
      s.device.host_only
          ? "Untilize and unpad on the device, as ttnn.untilize_with_unpadding does, and read its output.\n"
            "That op's own time is not counted: `readbench padding` says how long it may take."
          : fmt::format("Keep a second, tightly packed buffer on the device, and copy only that one.\n"
                        "A kernel of one thread for each element moves the rows ({}).",
                        s.calls.launch)};
}

Remedy strip_while_copying(const Situation& s) {
  const Cause cause = padding_or_layout(s);
  return {cause, cause == Cause::padding ? "Stripping the padding while copying" : "Reordering while copying",
          fmt::format("Call readbench::strip(to, from, layout) on {},\n"
                      "in place of the copy and the pass after it. In Python: readbench.to_torch(tensor).",
                      s.device.writes_to_target ? "one pinned buffer that the copies land in"
                                                : "the ring's bytes, whole or chunk by chunk")};
}

Remedy convert_while_copying(const Situation& s) {
  // Where most of the bytes are padding, the fused pass wins by never reading them.
  const bool skips_padding = s.padding_fraction > 0.5 && !s.workload.encoded();
  return {
      skips_padding ? Cause::padding : Cause::convert, "Converting in the same pass as the copy",
      fmt::format("Call readbench::decode(to, Type::{}, from, Type::{}, layout) in place of the copy and\n"
                  "the passes after it. In Python: readbench.to_torch(tensor) for ttnn.to_torch(tensor).",
                  host_type_names(s.baseline[axis::to]), dtype_names(s.workload.dtype))};
}

Remedy copy_in_2d(const Situation& s) {
  Remedy remedy{has_many_commands(s) ? Cause::commands : padding_or_layout(s), "A 2D copy",
                fmt::format("Call {} with the device's pitch and the row's own size as the host's,\n"
                            "in place of the plain copies and of any pass that drops the padding.",
                            s.calls.copy_2d)};
  if (why_unsupported(s.workload, Strategy::pitched, Mode::per_core, s.device)) return remedy;
  const auto steps = steps_for(s.workload, Strategy::pitched, Mode::per_core, s.device);
  if (const auto caveat = s.device.caveat(steps.extents)) remedy.how += "\n" + wrap(*caveat + ".", "", 96);
  return remedy;
}

Remedy gather_commands(const Situation& s) {
  if (s.device.host_only) {
    return {Cause::commands, "One gather command for all cores",
            "Send one read command that lists every core's shard, with one doorbell and one record.\n"
            "This is a change to the runtime: tt-metal has no such command."};
  }
  return {Cause::commands, "A gather kernel and one copy",
          fmt::format("Keep the pieces side by side in a second buffer on the device, by one kernel ({}),\n"
                      "and move that buffer with one {}.",
                      s.calls.launch, s.calls.async_copy)};
}

Remedy in_large_pages(const Situation& s) {
  return {Cause::pages, "Reading in larger pages",
          fmt::format(
              "A page is one row, and small pages cross the link slowly. Make the op before the read give\n"
              "[{}], or call ttnn.reshape, whose own time is not counted. Reshape back on the host.",
              fmt::join(in_larger_pages(s.workload)->shape, ", "))};
}

Remedy tune_copy(const Situation& s) {
  return {Cause::copy, "A tuned copy kernel",
          s.copy_is_read
              ? "Call readbench::copy_for_reading(to, from, bytes) in place of the memcpy out of the ring.\n"
                "It leaves the bytes in cache for the pass that follows, which readbench::copy does not."
              : "Call readbench::copy(to, from, bytes) in place of the memcpy out of the ring.\n"
                "If you read the result straight away, call readbench::copy_for_reading, which gains less."};
}

constexpr auto fix_table = std::to_array<Fix>({
    {"remove-padding", Slot::strategy, Work::kernel,
     [](const Situation& s) { return !s.workload.arrives_packed(); },
     [](const Case& read) { return read.with(axis::strategy, Strategy::device_packed); }, pack_on_device},
    {"strip-fused", Slot::strategy, Work::call,
     [](const Situation& s) {
       return !s.converts && (!s.workload.arrives_packed() || s.workload.copied_by_page());
     },
     [](const Case& read) { return read.with(axis::strategy, Strategy::strip_fused); }, strip_while_copying},
    {"convert-fused", Slot::strategy, Work::call, [](const Situation& s) { return s.converts; },
     [](const Case& read) { return read.with(axis::strategy, Strategy::strip_fused); },
     convert_while_copying},
    {"one-2d-copy", Slot::strategy, Work::call,
     [](const Situation& s) {
       return s.device.copies_2d && (!s.workload.arrives_packed() || has_many_commands(s));
     },
     [](const Case& read) { return read.with(axis::strategy, Strategy::pitched); }, copy_in_2d},
    {"direct-read", Slot::strategy, Work::call,
     [](const Situation& s) { return s.workload.card && !s.device.writes_to_target; },
     [](const Case& read) { return reusing(read).with(axis::strategy, Strategy::direct); },
     [](const Situation&) {
       return Remedy{Cause::copy, "Reading straight into pinned memory",
                     "Pin one host buffer with tt-metal's PinnedMemory, and read every frame into it.\n"
                     "The device then writes there itself, with no ring and no copy."};
     }},
    {"larger-pages", Slot::pages, Work::call,
     [](const Situation& s) { return s.workload.card && s.device.host_only && in_larger_pages(s.workload); },
     [](const Case& read) { return read.with(axis::workload, *in_larger_pages(read[axis::workload])); },
     in_large_pages},
    {"async-reads", Slot::mode, Work::flag,
     [](const Situation& s) {
       return s.baseline[axis::mode] == Mode::per_core && could_use(s, Mode::batched, s.calls.async_copy);
     },
     [](const Case& read) { return read.with(axis::mode, Mode::batched); },
     [](const Situation& s) {
       return Remedy{Cause::commands, "Not waiting for each copy",
                     fmt::format("Issue every copy with {},\nand wait once, after the last, with {}.",
                                 s.calls.async_copy, s.calls.wait)};
     }},
    {"batch-api", Slot::mode, Work::call,
     [](const Situation& s) { return could_use(s, Mode::batch_api, s.calls.batch_copy); },
     [](const Case& read) { return read.with(axis::mode, Mode::batch_api); },
     [](const Situation& s) {
       return Remedy{Cause::commands, "One batch call",
                     fmt::format("Hand the copies' addresses and sizes to {} on a stream of your own,\n"
                                 "some thousands at a time, and wait once with {}.",
                                 s.calls.batch_copy, s.calls.wait)};
     }},
    {"graph", Slot::mode, Work::call,
     [](const Situation& s) { return could_use(s, Mode::graph, s.calls.launch_graph); },
     [](const Case& read) { return reusing(read).with(axis::mode, Mode::graph); },
     [](const Situation& s) {
       return Remedy{Cause::commands, "Replaying the copies as a graph",
                     fmt::format("Capture the copies once, into buffers that you keep, with\n{}.\n"
                                 "For each frame, call {} and {}.",
                                 s.calls.build_graph, s.calls.launch_graph, s.calls.wait)};
     }},
    {"batch-commands", Slot::mode, Work::kernel,
     [](const Situation& s) { return has_many_commands(s) && s.baseline[axis::mode] != Mode::gather; },
     [](const Case& read) { return read.with(axis::mode, Mode::gather); }, gather_commands},
    {"tune-copy", Slot::kernel, Work::call, [](const Situation& s) { return s.can_tune_copy(); },
     [](const Case& read) { return read.with(axis::kernel, "auto"); }, tune_copy},
    {"reuse-destination", Slot::destination, Work::flag, allocates, reusing,
     [](const Situation&) {
       return Remedy{Cause::destination, "Reusing the destination buffer",
                     "Make each buffer once, outside the loop, and read every frame into it.\n"
                     "In Python, pass out= to readbench.decode, or call copy_ on a tensor that you keep."};
     }},
    {"huge-destination", Slot::destination, Work::call,
     [](const Situation& s) {
       const Dest dest = s.baseline[axis::dest];
       const bool huge = dest == Dest::huge || dest == Dest::fresh_huge || dest == Dest::pool;
       return is_pageable(s) && !huge && (allocates(s) || s.workload.moved_bytes() >= 2 * mib);
     },
     [](const Case& read) {
       return read.with(axis::dest, is_reused(read[axis::dest]) ? Dest::huge : Dest::fresh_huge);
     },
     [](const Situation&) {
       return Remedy{
           Cause::destination, "A destination on huge pages",
           "Map each buffer aligned and rounded to 2 MiB, call madvise(buffer, size, MADV_HUGEPAGE)\n"
           "before its first use, and don't fill it with zeros."};
     }},
    {"pool-destination", Slot::destination, Work::call,
     [](const Situation& s) {
       return is_pageable(s) && allocates(s) && s.baseline[axis::dest] != Dest::pool;
     },
     [](const Case& read) { return read.with(axis::dest, Dest::pool); },
     [](const Situation&) {
       return Remedy{
           Cause::destination, "Taking the destination from a pool",
           "Keep one readbench::BufferPool, and call its take(bytes) in place of each new buffer.\n"
           "A buffer goes back when it is destroyed, so callers may keep a frame as long as they like."};
     }},
    // Pinning is so slow that nobody does it for one read.
    {"pin-destination", Slot::destination, Work::call,
     [](const Situation& s) { return s.device.pins_memory && is_pageable(s); },
     [](const Case& read) {
       return read.with(axis::dest, Dest::reused).with(axis::host_memory, HostMemory::pinned);
     },
     [](const Situation& s) {
       return Remedy{Cause::destination, "Pinning the host's buffer once and reusing it",
                     fmt::format("Make the host's buffer once, with {},\nand use it for every frame.",
                                 s.calls.pin_new)};
     }},
});

}  // namespace

Case reusing(const Case& read) {
  return is_reused(read[axis::dest]) ? read : read.with(axis::dest, Dest::reused);
}

Situation::Situation(const Subject& subject, const DeviceInfo& on)
    : baseline(subject.baseline()),
      workload(subject.workload),
      device(on),
      calls(calls_of(on.host_only ? Runtime::tt_metal : runtime_names.parse(baseline[axis::device].backend),
                     baseline[axis::direction])),
      converts(subject.converts()),
      padding_fraction(1 - ratio_of(workload.useful_bytes(), workload.moved_bytes())) {}

std::span<const Fix> all_fixes() { return fix_table; }

}  // namespace readbench
