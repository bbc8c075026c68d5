// How a program reads a workload back: its commands, its copy, the passes after it, and its destination.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "hugepage/pool.hpp"

namespace readbench {

enum class Mode { per_core, batched, gather, batch_api, graph, gather_mapped };
inline constexpr Names<Mode, 6> mode_names{
    "mode", {"per-core", "batched", "gather", "batch-api", "graph", "gather-mapped"}};

// Only dispatch/link runs both at once. Whatever else takes a direction parses it with direction_names.
enum class Direction { to_host, to_device, both };
inline constexpr Names<Direction, 2> direction_names{"direction", {"to-host", "to-device"}};
inline constexpr Names<Direction, 3> link_direction_names{"direction", {"to-host", "to-device", "both"}};

enum class Strategy { padded, strip_after, strip_fused, pitched, device_packed, direct };
inline constexpr Names<Strategy, 6> strategy_names{
    "strategy", {"padded", "strip-after", "strip-fused", "pitched", "device-packed", "direct"}};

// Whose passes follow the read.
enum class StripPass {
  library,   // readbench::strip, and then a plain conversion
  plain,     // the loops of a program that lacks it
  ttnn,      // the passes and buffers of ttnn.to_torch, and on a mesh its composer
  to_torch,  // readbench.to_torch: ttnn reads into its own buffer, and one pass makes a pooled result
};
inline constexpr Names<StripPass, 4> strip_pass_names{"kind of strip",
                                                      {"library", "plain", "ttnn", "to-torch"}};

// Whether ttnn does the read, so that its commands, its copy and its buffers are not the user's to change.
constexpr bool is_ttnn_call(StripPass strip) {
  return strip == StripPass::ttnn || strip == StripPass::to_torch;
}

// The type that the user needs on the host.
enum class HostType { unchanged, f32, bf16 };
inline constexpr auto host_type_aliases =
    std::to_array<Alias>({{"float32", "f32"}, {"fp32", "f32"}, {"float", "f32"}, {"bfloat16", "bf16"}});
inline constexpr Names<HostType, 3> host_type_names{
    "host type", {"unchanged", "f32", "bf16"}, host_type_aliases};

enum class Dest {
  reused,      // touched before
  fresh,       // mapped for each sample, so the copy takes the page faults
  zeroed,      // fresh and then zero-filled
  huge,        // reused, on transparent huge pages
  fresh_huge,  // fresh, and advised to use them
  vector,      // from the C library's allocator, zero-filled as std::vector(n) is, and freed after each frame
  malloc,      // the same without the filling
  pool,        // from a BufferPool, and given back after each frame
};
inline constexpr Names<Dest, 8> dest_names{
    "destination", {"reused", "fresh", "zeroed", "huge", "fresh-huge", "vector", "malloc", "pool"}};

constexpr bool is_from_allocator(Dest dest) { return dest == Dest::vector || dest == Dest::malloc; }

constexpr bool is_reused(Dest dest) { return dest == Dest::reused || dest == Dest::huge; }

// What a real device's runtime knows of the buffer.
enum class HostMemory { pageable, pinned, registered };
inline constexpr Names<HostMemory, 3> host_memory_names{"kind of host memory",
                                                        {"pageable", "pinned", "registered"}};

// Copy kernels that stand for others: the fastest here, readbench::copy and readbench::copy_for_reading.
inline constexpr std::string_view auto_kernel = "auto";
inline constexpr std::string_view copying_kernel = "library";
inline constexpr std::string_view reading_kernel = "library-for-reading";

// Its defaults are what most programs do. A source changes those that it knows better.
struct ReadMethod {
  Strategy strategy = Strategy::strip_after;
  Mode mode = Mode::per_core;
  std::string kernel = "memcpy";  // for the copy out of the ring
  Pages pages = Pages::automatic;
  StripPass strip = StripPass::plain;
  HostType to = HostType::unchanged;
  Dest dest = Dest::vector;
  HostMemory host_memory = HostMemory::pageable;
  Direction direction = Direction::to_host;

  bool operator==(const ReadMethod&) const = default;
};

}  // namespace readbench
