#include "advice/fixes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "advice/runtime_calls.hpp"
#include "base/units.hpp"
#include "scenario/reshape.hpp"
#include "scenario/workload_spec.hpp"

namespace readbench {
namespace {

using Before = const Scenario&;
using After = const Scenario&;

bool on_card(Before s) { return s.runtime == Runtime::tt_metal; }
bool through_ttnn(Before s) { return is_ttnn_call(s.method.strip); }
bool in_python(Before s) { return through_ttnn(s) || s.runtime == Runtime::torch; }
bool on_mesh(Before s) { return s.workload.on_mesh(); }
bool reads(Before s) { return s.method.direction == Direction::to_host; }
bool is_pageable(Before s) {
  return s.method.host_memory == HostMemory::pageable && s.method.strategy != Strategy::direct;
}
bool allocates(Before s) { return !is_reused(s.method.dest) && s.method.dest != Dest::pool; }
RuntimeCalls calls(Before s) { return calls_of(s.runtime, s.method.direction); }

// Whether the bytes first land as the device holds them, so that any stripping or converting is a pass more.
bool copies_first(Before s) { return s.method.strategy == Strategy::strip_after; }

bool has_passes(Before s) { return !s.workload.arrives_packed() || s.converts(); }

bool has_many_commands(Before s) {
  const Strategy strategy = s.method.strategy;
  const bool one_copy = strategy == Strategy::pitched || (strategy == Strategy::device_packed && !on_card(s));
  return s.workload.commands() > 1 && !one_copy && s.method.mode != Mode::gather &&
         s.method.mode != Mode::gather_mapped;
}

double padding_fraction(Before s) {
  return 1 - ratio_of(s.workload.useful_bytes(), s.workload.moved_bytes());
}

// With under a tenth of padding, what the same fixes win is the reordering.
Cause padding_or_layout(Before s) { return padding_fraction(s) >= 0.1 ? Cause::padding : Cause::layout; }

// Where most of the bytes are padding, one pass wins by never reading them.
Cause cause_of_passes(Before s) {
  const bool skips_padding = padding_fraction(s) > 0.5 && !s.workload.encoded();
  return s.converts() && !skips_padding ? Cause::convert : padding_or_layout(s);
}

template <auto Member, auto Value>
Scenario with(Scenario s) {
  s.method.*Member = Value;
  return s;
}

Scenario reusing(Scenario s) {
  if (!is_reused(s.method.dest)) s.method.dest = Dest::reused;
  return s;
}

// A mesh's parts are joined along their dimensions, so they must keep them.
std::optional<Workload> with_larger_pages(const Workload& workload) {
  return workload.on_mesh() ? std::nullopt : in_larger_pages(workload);
}

// What untilizing gives. Each row is then a page, and narrow ones would be padded again and cross the link
// slowly, so they are reshaped.
Workload in_rows(Workload workload) {
  constexpr std::size_t narrow_page_bytes = 512;
  workload.order = Order::row;
  workload.tile = {};
  const bool narrow = workload.geometry().page_bytes < narrow_page_bytes;
  return narrow || !workload.arrives_packed() ? with_larger_pages(workload).value_or(workload) : workload;
}

bool can_remove_padding(Before s) {
  const Workload& workload = s.workload;
  if (workload.arrives_packed() || workload.encoded()) return false;
  if (!on_card(s)) return s.method.strategy != Strategy::device_packed;
  // For rows on a known card, the same change is larger-pages.
  return workload.order == Order::tile || (!workload.card && with_larger_pages(workload));
}

Scenario remove_padding(Scenario s) {
  if (!on_card(s)) return with<&ReadMethod::strategy, Strategy::device_packed>(s);
  s.workload = in_rows(s.workload);
  return s;
}

std::string reshape_call(After after) {
  return fmt::format("ttnn.reshape it to [{}]", fmt::join(after.workload.shape, ", "));
}

Advice advise_packing(Before s, After after) {
  const Cause cause = padding_or_layout(s);
  const char* about =
      cause == Cause::padding ? "Packing on the device" : "Putting the rows in order on the device";
  if (!on_card(s)) {
    return {cause, about,
            fmt::format("Pack the rows into a second buffer on the device, with {}, and copy only that one.",
                        calls(s).launch)};
  }
  std::vector<std::string> ops;
  if (s.workload.order == Order::tile) ops.emplace_back("call ttnn.untilize_with_unpadding");
  if (after.workload.shape != s.workload.shape) ops.push_back(reshape_call(after));
  return {cause, about,
          fmt::format("Before the read, {}. The device's time for that is not counted.", join(ops, " and "))};
}

const char* landing_place(Before s) {
  return on_card(s) ? "the bytes in the hugepage" : "one pinned buffer that the copies land in";
}

Advice advise_fused_strip(Before s, After /*after*/) {
  const Cause cause = padding_or_layout(s);
  return {cause, cause == Cause::padding ? "Stripping the padding while copying" : "Reordering while copying",
          fmt::format(
              "Call readbench::strip(to, from, layout) on {}, in place of the copy and the pass after it.",
              landing_place(s))};
}

Advice advise_fused_conversion(Before s, After /*after*/) {
  const auto call = in_python(s) ? std::string("readbench.decode, with layout=\"row\",")
                                 : fmt::format("readbench::decode(to, Type::{}, from, Type::{}, layout)",
                                               host_type_names(s.method.to), dtype_names(s.workload.dtype));
  return {
      cause_of_passes(s), "Converting in the same pass as the copy",
      fmt::format("Call {} on {}, in place of the copy and the passes after it.", call, landing_place(s))};
}

bool can_read_directly(Before s) {
  if (!on_card(s) || !s.workload.card || s.workload.sharded() || !copies_first(s)) return false;
  const Geometry geometry = s.workload.geometry();
  return geometry.page_stride == geometry.page_bytes;
}

constexpr const char* keep_host_tensor =
    "Keep one tensor from ttnn.allocate_tensor_on_host, fill it with ttnn.copy_device_to_host_tensor, and "
    "convert that one.";

Advice advise_direct_read(Before s, After /*after*/) {
  const char* pin =
      "Read every frame into one buffer of tt-metal's PinnedMemory, or in Python call "
      "ttnn.copy_device_to_host_tensor.";
  return {Cause::copy, "Reading straight into pinned memory",
          fmt::format("{} The IOMMU must be on.", through_ttnn(s) ? keep_host_tensor : pin)};
}

Scenario batch_commands(Scenario s) {
  if (!through_ttnn(s)) return with<&ReadMethod::mode, Mode::gather>(s);
  s.workload = changed_by(s.workload, {.sharding = Sharding::interleaved});
  return s;
}

Advice advise_one_command(Before s, After /*after*/) {
  if (through_ttnn(s)) {
    return {Cause::commands, "Reading an interleaved tensor",
            fmt::format("Before the read, call ttnn.sharded_to_interleaved with ttnn.{}_MEMORY_CONFIG. The "
                        "device's time for that is not counted.",
                        s.workload.memory == CardMemory::l1 ? "L1" : "DRAM")};
  }
  if (on_card(s)) {
    return {Cause::commands, "One gather command for all cores",
            "Send one read command that lists every core's shard. This changes the runtime, since tt-metal "
            "has no "
            "such command."};
  }
  return {Cause::commands, "A gather kernel and one copy",
          fmt::format("Put the pieces side by side in a second buffer on the device, with {}, and move that "
                      "buffer with one {}.",
                      calls(s).launch, calls(s).async_copy)};
}

Advice advise_copy_call(Before /*before*/, After after) {
  const bool for_reading = after.method.kernel == reading_kernel;
  return {Cause::copy, "A tuned copy",
          fmt::format("Call readbench::{}(to, from, bytes) in place of the memcpy out of the hugepage.",
                      for_reading ? "copy_for_reading" : "copy")};
}

Advice advise_reuse(Before s, After /*after*/) {
  const char* how = "Make each buffer once, outside the loop, and use it for every frame.";
  if (s.runtime == Runtime::torch)
    how = "Keep one tensor on the host, and call its copy_(source) in place of .cpu().";
  return {Cause::destination, "Reusing the destination buffer", through_ttnn(s) ? keep_host_tensor : how};
}

Advice advise_deferring(Before s, After /*after*/) {
  const RuntimeCalls own = calls(s);
  return {Cause::sync, "Not waiting for the read",
          fmt::format(
              "Keep the value on the device. Or read it into pinned memory with {}, launch the next work, "
              "and call {} only when you need the value.",
              own.async_copy, own.wait_for_event)};
}

bool holds_copies(Before s) { return on_mesh(s) && s.workload.mesh.distinct_parts() == 1; }

Scenario read_one_copy(Scenario s) {
  s.workload.mesh = {};
  return s;
}

Advice advise_one_copy(Before s, After /*after*/) {
  const bool on_galaxy = s.workload.card && s.workload.mesh.devices() >= galaxy_chips;
  return {Cause::join, "Reading from one device only",
          fmt::format(
              "Every device holds the same values, so read only one{}.{}",
              through_ttnn(s) ? ", such as ttnn.get_device_tensors(tensor)[0], with no mesh_composer" : "",
              on_galaxy ? " Choose one of the four chips that have a full link." : "")};
}

Cause cause_of_to_torch(Before s) {
  if (s.workload.mesh.distinct_parts() > 1) return Cause::join;
  return has_passes(s) ? cause_of_passes(s) : Cause::copy;
}

constexpr auto fix_table = std::to_array<Fix>({
    {"use-to-torch", Labour::flag,
     [](Before s) { return s.method.strip == StripPass::ttnn && !on_mesh(s); },
     with<&ReadMethod::strip, StripPass::to_torch>,
     [](Before s, After) {
       return Advice{cause_of_to_torch(s), "Calling readbench.to_torch",
                     "Call readbench.to_torch in place of ttnn.to_torch, with the same arguments."};
     }},
    {"join-fused", Labour::flag, [](Before s) { return on_mesh(s) && s.method.strip != StripPass::to_torch; },
     with<&ReadMethod::strip, StripPass::to_torch>,
     [](Before s, After) {
       return Advice{cause_of_to_torch(s), "Joining the devices' parts in one pass",
                     through_ttnn(s) ? "Call readbench.to_torch in place of ttnn.to_torch, with the same mesh_composer."
                                     : "Call readbench::join on the parts as they were read, into a buffer from a "
                                       "readbench::BufferPool, in place of the passes that follow the read."};
     }},
    {"read-one-copy", Labour::flag, holds_copies, read_one_copy, advise_one_copy},
    {"remove-padding", Labour::kernel, can_remove_padding, remove_padding, advise_packing},
    {"strip-fused", Labour::call,
     [](Before s) {
       return copies_first(s) && !in_python(s) && !s.converts() && !s.workload.encoded() &&
              (!s.workload.arrives_packed() || s.workload.copied_by_page());
     },
     with<&ReadMethod::strategy, Strategy::strip_fused>, advise_fused_strip},
    {"convert-fused", Labour::call, [](Before s) { return copies_first(s) && !through_ttnn(s) && s.converts(); },
     with<&ReadMethod::strategy, Strategy::strip_fused>, advise_fused_conversion},
    {"one-2d-copy", Labour::call,
     [](Before s) {
       return !calls(s).copy_2d.empty() && copies_first(s) && !s.workload.scattered && !s.workload.encoded() &&
              (!s.workload.arrives_packed() || has_many_commands(s));
     },
     with<&ReadMethod::strategy, Strategy::pitched>,
     [](Before s, After) {
       if (s.workload.geometry().packed())
         return Advice{Cause::commands, "One copy for all rows", "The reads lie side by side, so fetch them all with one copy."};
       return Advice{has_many_commands(s) ? Cause::commands : padding_or_layout(s), "A 2D copy",
                     fmt::format("Call {} with the device's pitch, in place of the plain copies and of any pass "
                                 "that drops the padding.",
                                 calls(s).copy_2d)};
     },
     true},
    {"direct-read", Labour::call, can_read_directly,
     [](Scenario s) { return with<&ReadMethod::strategy, Strategy::direct>(reusing(std::move(s))); },
     advise_direct_read},
    {"larger-pages", Labour::call,
     [](Before s) { return on_card(s) && s.workload.card && with_larger_pages(s.workload); },
     [](Scenario s) {
       s.workload = with_larger_pages(s.workload).value_or(s.workload);
       return s;
     },
     [](Before, After after) {
       return Advice{Cause::pages, "Reading in larger pages",
                     fmt::format("Before the read, {}, and reshape it back on the host. The device's time for "
                                 "that is not counted.",
                                 reshape_call(after))};
     }},
    {"batch-commands", Labour::kernel, has_many_commands, batch_commands, advise_one_command, true},
    {"async-reads", Labour::flag,
     [](Before s) { return !on_card(s) && has_many_commands(s) && s.method.mode == Mode::per_core; },
     with<&ReadMethod::mode, Mode::batched>,
     [](Before s, After) {
       return Advice{Cause::commands, "Not waiting for each copy",
                     fmt::format("Issue every copy with {}, and wait once, after the last, with {}.",
                                 calls(s).async_copy, calls(s).wait)};
     },
     true},
    {"batch-api", Labour::call,
     [](Before s) {
       return !calls(s).batch_copy.empty() && has_many_commands(s) && s.method.mode != Mode::batch_api;
     },
     with<&ReadMethod::mode, Mode::batch_api>,
     [](Before s, After) {
       return Advice{Cause::commands, "One batch call",
                     fmt::format("Hand the copies' addresses and sizes to {} on a stream of your own, some "
                                 "thousands at a time, and wait once with {}.",
                                 calls(s).batch_copy, calls(s).wait)};
     },
     true},
    {"graph", Labour::call,
     [](Before s) {
       return !calls(s).launch_graph.empty() && has_many_commands(s) && s.method.mode != Mode::graph;
     },
     [](Scenario s) { return with<&ReadMethod::mode, Mode::graph>(reusing(std::move(s))); },
     [](Before s, After) {
       return Advice{Cause::commands, "Replaying the copies as a graph",
                     fmt::format("Capture the copies once, into buffers that you keep, with {}. For each frame, "
                                 "call {}.",
                                 calls(s).build_graph, calls(s).launch_graph)};
     },
     true},
    // `auto` stands for the faster of the library's two calls, which the measurement then names.
    {"tune-copy", Labour::call,
     [](Before s) {
       const auto& kernel = s.method.kernel;
       const bool tuned = kernel == auto_kernel || kernel == copying_kernel || kernel == reading_kernel;
       const bool fused = s.method.strategy == Strategy::strip_fused && has_passes(s);
       return on_card(s) && !through_ttnn(s) && !tuned && !fused && s.method.strategy != Strategy::direct;
     },
     [](Scenario s) {
       s.method.kernel = auto_kernel;
       return s;
     },
     advise_copy_call},
    // Pinning is so slow that nobody does it for one read.
    {"pin-destination", Labour::call, [](Before s) { return !on_card(s) && is_pageable(s); },
     [](Scenario s) {
       s.method.dest = Dest::reused;
       return with<&ReadMethod::host_memory, HostMemory::pinned>(std::move(s));
     },
     [](Before s, After) {
       return Advice{Cause::destination, "Pinning the host's buffer once and reusing it",
                     fmt::format("Make the host's buffer once, with {}, and use it for every frame.",
                                 calls(s).pin_new)};
     },
     true},
    {"reuse-destination", Labour::flag, [](Before s) { return allocates(s) && !(through_ttnn(s) && can_read_directly(s)); }, reusing, advise_reuse},
    {"huge-destination", Labour::call,
     [](Before s) {
       const Dest dest = s.method.dest;
       const bool huge = dest == Dest::huge || dest == Dest::fresh_huge || dest == Dest::pool;
       return !in_python(s) && is_pageable(s) && !huge && (allocates(s) || s.workload.moved_bytes() >= 2 * mib);
     },
     [](Scenario s) {
       s.method.dest = is_reused(s.method.dest) ? Dest::huge : Dest::fresh_huge;
       return s;
     },
     [](Before, After) {
       return Advice{Cause::destination, "A destination on huge pages",
                     "Map each buffer aligned and rounded to 2 MiB, call madvise(buffer, size, MADV_HUGEPAGE) "
                     "before its first use, and don't fill it with zeros."};
     }},
    {"pool-destination", Labour::call, [](Before s) { return !in_python(s) && is_pageable(s) && allocates(s); },
     with<&ReadMethod::dest, Dest::pool>,
     [](Before, After) {
       return Advice{Cause::destination, "Taking the destination from a pool",
                     "Keep one readbench::BufferPool, and call its take(bytes) in place of each new buffer. A "
                     "buffer goes back to it when it is destroyed."};
     }},
    {"defer-wait", Labour::call, [](Before s) { return !on_card(s) && reads(s); }, nullptr, advise_deferring},
    {"read-less", Labour::kernel, reads, nullptr,
     [](Before, After) {
       return Advice{Cause::link, "Moving fewer bytes",
                     "Move fewer bytes: slice, reduce or convert on the device before the read."};
     }},
});

}  // namespace

std::span<const Fix> all_fixes() { return fix_table; }

Advice advice_for(Cause cause, const Scenario& scenario) {
  for (const Fix& fix : fix_table) {
    if (!fix.applies(scenario)) continue;
    Advice advice = fix.advise(scenario, fix.change != nullptr ? fix.change(scenario) : scenario);
    if (advice.cause == cause) return advice;
  }
  return {.cause = cause};
}

}  // namespace readbench
