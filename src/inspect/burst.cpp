#include "inspect/burst.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"

namespace readbench::programs {
namespace {

constexpr std::size_t most_reads = std::size_t{1} << 20;  // that a question takes

// Sets `rows` and `pitch` for reads that step evenly through one buffer.
void find_rows(const Timeline& timeline, std::span<const Id> readbacks, Burst& burst) {
  const auto& first = timeline.readbacks[readbacks.front()];
  if (!burst.equal_sizes || first.bytes == 0) return;
  const auto rows_each = std::max<std::uint64_t>(first.rows, 1);
  const auto row_bytes = first.bytes / rows_each;
  auto pitch = first.rows > 1 ? first.pitch : row_bytes;
  if (first.rows <= 1 && readbacks.size() > 1) pitch = timeline.readbacks[readbacks[1]].offset - first.offset;
  if (row_bytes * rows_each != first.bytes || pitch < row_bytes || pitch > max_copy_bytes) return;
  for (std::size_t i = 1; i < readbacks.size(); ++i) {
    const auto& next = timeline.readbacks[readbacks[i]];
    if (next.buffer == 0 || next.buffer != first.buffer ||
        next.offset != first.offset + i * rows_each * pitch)
      return;
  }
  burst.rows = rows_each * readbacks.size();
  burst.pitch = pitch;
  burst.rectangular = first.rows > 1 && pitch > row_bytes;
}

}  // namespace

Burst describe_burst(const Timeline& timeline, const ReadbackCosts& costs, std::span<const Id> readbacks) {
  Burst burst{.reads = readbacks.size()};
  const auto* largest = &timeline.readbacks[readbacks.front()];
  std::uint64_t faulted_bytes = 0;
  std::size_t blocking = 0;
  for (const auto index : readbacks) {
    const auto& readback = timeline.readbacks[index];
    burst.bytes += readback.bytes;
    burst.equal_sizes = burst.equal_sizes && readback.bytes == largest->bytes;
    faulted_bytes += readback.faulted_bytes;
    if (readback.bytes > largest->bytes) largest = &readback;
    if (costs.each[index].waiter == Waiter::at_once) ++blocking;
  }
  burst.blocking = 2 * blocking > burst.reads;
  burst.memory = largest->memory;
  // Beside tiny reads, the faults may well be those of the driver's own records.
  burst.faults = 2 * faulted_bytes > burst.bytes && burst.bytes >= 64 * kib && burst.read_bytes() >= 2 * kib;
  find_rows(timeline, readbacks, burst);
  return burst;
}

BurstWorkload workload_of(const Burst& burst) {
  BurstWorkload workload;
  auto& [flags, assumptions] = workload;
  const auto add = [&](const char* flag, const auto& value) {
    workload.flags.insert(workload.flags.end(), {flag, fmt::to_string(value)});
  };
  const auto reads = std::min(burst.reads, most_reads);
  if (burst.rows > 0 && reads == burst.reads) {
    add("--shape", fmt::format("{}x{}", burst.rows, burst.bytes / burst.rows));
    flags.insert(flags.end(), {"--dtype", "u8", "--layout", "dense"});
    if (burst.pitch > burst.bytes / burst.rows) add("--pitch", burst.pitch);
    if (reads > 1) add("--reads", reads);
    if (burst.rectangular) {
      assumptions.emplace_back(
          "a plain read that moves the padding; the program's own speed is the 2D copy's");
    }
    if (burst.rows == 1) assumptions.emplace_back("no padding inside the read, which a trace cannot show");
  } else {
    add("--blocks", reads);
    add("--block-bytes", std::max<std::uint64_t>(burst.read_bytes(), 1));
    assumptions.emplace_back("scattered reads, since the trace shows no even pitch");
  }
  if (reads < burst.reads) assumptions.push_back(fmt::format("only {} of the reads", format_count(reads)));
  if (!burst.equal_sizes) assumptions.emplace_back("reads of one size, the mean of the trace's");
  if (burst.bytes == 0) assumptions.emplace_back("one byte a read, since the trace gives no size");

  const bool pinned = burst.memory == Memory::pinned || (burst.memory == Memory::unknown && !burst.blocking);
  add("--host-memory", pinned ? "pinned" : "pageable");
  if (burst.memory == Memory::unknown) {
    assumptions.push_back(fmt::format(
        "{}; the trace does not show the kind of memory",
        pinned ? "pinned memory, since the reads do not block" : "pageable memory, since the reads block"));
  }
  add("--dest", burst.faults ? "fresh" : "reused");
  if (!burst.faults && !pinned) {
    assumptions.emplace_back(
        "a reused destination, since the trace shows few page faults or none (for a new one each time, add "
        "--dest malloc or vector)");
  }
  add("--mode", burst.blocking ? "per-core" : "batched");
  add("--direction", "to-host");
  return workload;
}

}  // namespace readbench::programs
