// Every axis that a benchmark can have (docs/reference.md).
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "harness/case.hpp"
#include "hugepage/pool.hpp"
#include "readback/destination.hpp"
#include "readback/strategy.hpp"
#include "scenario/scenario.hpp"

namespace readbench {

enum class Cache { cold, warm };
inline constexpr Names<Cache, 2> cache_names{"cache state", {"cold", "warm"}};

// What the caller does with a copy straight away, as part of the timed work.
enum class Then { nothing, read };
inline constexpr Names<Then, 2> then_names{"next step", {"nothing", "read"}};

enum class Fence { on, off };
inline constexpr Names<Fence, 2> fence_names{"fence setting", {"on", "off"}};

namespace axis {

extern const Axis<std::size_t> bytes, cores, threads, offset, pieces;
extern const Axis<std::optional<int>> cpu, source_node, dest_node;  // `auto` follows the plan
extern const Axis<Pages> pages;
extern const Axis<std::string> kernel;
extern const Axis<Cache> cache;
extern const Axis<Then> then;
extern const Axis<Dest> dest;
extern const Axis<Mode> mode;
extern const Axis<Workload> workload;
extern const Axis<Strategy> strategy;
extern const Axis<HostType> to;
extern const Axis<StripPass> strip;
extern const Axis<DeviceName> device;
extern const Axis<HostMemory> host_memory;
extern const Axis<Timer> timing;
extern const Axis<Fence> fence;
extern const Axis<Direction> direction;

}  // namespace axis
}  // namespace readbench
