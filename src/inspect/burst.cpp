#include "inspect/burst.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"

namespace readbench::inspect {
namespace {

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

bool is_dense(const Burst& burst) { return burst.rows > 0 && burst.reads <= max_reads; }

}  // namespace

Burst describe_burst(const Timeline& timeline, const ProgramGraph& graph, std::span<const Id> readbacks) {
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
    if (graph.reads[index].waited_for) ++blocking;
    burst.transfer += in_seconds(graph.reads[index].transfer);
    burst.copying += in_seconds(readback.time.length());
  }
  burst.blocking = 2 * blocking > burst.reads;
  burst.memory = largest->memory;
  // Beside tiny reads, the faults may well be those of the driver's own records.
  burst.faults = 2 * faulted_bytes > burst.bytes && burst.bytes >= 64 * kib && burst.read_bytes() >= 2 * kib;
  burst.faults_counted = burst.faults || largest->buffer != 0;
  find_rows(timeline, readbacks, burst);
  return burst;
}

Cause cause_of_transfer(const Burst& burst, double rate) {
  // Sixteen page faults cost more than a command.
  if (burst.memory == Memory::unified || (burst.faults && burst.read_bytes() >= 64 * kib))
    return Cause::destination;
  const bool small = burst.read_bytes() < large_read_bytes;
  constexpr std::size_t many_reads = 4;
  if (burst.reads >= many_reads && (small || 2 * burst.copying < burst.transfer)) return Cause::commands;
  if (small) return Cause::none;
  const bool can_pin = !burst.pinned() && burst.memory != Memory::shared;
  return can_pin && share_after_fix(burst, Cause::destination, rate) < 0.9 ? Cause::destination : Cause::link;
}

double share_after_fix(const Burst& burst, Cause cause, double rate) {
  if (burst.transfer <= 0) return 1;
  const auto reads = static_cast<double>(burst.reads);
  const double moving = static_cast<double>(burst.bytes) / rate;
  constexpr double command_seconds = 10e-6;
  double after = burst.transfer;
  // One read into new pages takes all of their faults.
  if (cause == Cause::commands) after = burst.transfer / reads + (burst.faults ? burst.copying : moving);
  if (cause == Cause::destination)
    after = (burst.memory == Memory::unified ? 1 : reads) * command_seconds + moving;
  if (cause == Cause::link) after = burst.transfer - burst.copying / 2;
  return std::clamp(after / burst.transfer, 0.0, 1.0);
}

SourcedScenario scenario_of(const Burst& burst, Runtime runtime) {
  SourcedScenario sourced{.scenario = {.runtime = runtime}};
  auto& [scenario, assumed] = sourced;
  const auto reads = std::min(burst.reads, max_reads);
  if (is_dense(burst)) {
    const auto row_bytes = burst.bytes / burst.rows;
    scenario.workload =
        dense_tensor({burst.rows, row_bytes}, Dtype::u8, burst.pitch > row_bytes ? burst.pitch : 0, reads);
    if (burst.rectangular) assumed.emplace_back("a plain read in place of the program's 2D copy");
    if (burst.rows == 1) assumed.emplace_back("no padding inside the read");
  } else {
    scenario.workload = scattered_blocks(reads, std::max<std::uint64_t>(burst.read_bytes(), 1));
    assumed.emplace_back("scattered reads");
  }
  if (reads < burst.reads) assumed.push_back(fmt::format("only {} of the reads", format_count(reads)));
  if (!burst.equal_sizes) assumed.emplace_back("reads of their mean size");
  if (burst.bytes == 0) assumed.emplace_back("one byte a read");

  auto& method = scenario.method;
  method.mode = burst.blocking ? Mode::per_core : Mode::batched;
  method.host_memory = burst.pinned() ? HostMemory::pinned : HostMemory::pageable;
  // Most programs read into a new buffer, and only our own recordings show otherwise.
  method.dest = burst.pinned() || burst.faults_counted ? Dest::reused : Dest::malloc;
  if (burst.faults) method.dest = Dest::fresh;
  return sourced;
}

std::vector<std::string> assumptions_of(const Burst& burst, Runtime runtime) {
  auto [scenario, assumed] = scenario_of(burst, runtime);
  if (burst.memory == Memory::unknown)
    assumed.push_back(host_memory_names(scenario.method.host_memory) + " memory");
  if (scenario.method.dest == Dest::malloc)
    assumed.emplace_back("a new buffer from the allocator for each read");
  return assumed;
}

std::vector<std::string> flags_of_burst(const Burst& burst, Runtime runtime) {
  std::vector<std::string> flags;
  const auto add = [&](const char* flag, const auto& value) {
    flags.insert(flags.end(), {flag, fmt::to_string(value)});
  };
  if (is_dense(burst)) {
    add("--shape", fmt::format("{}x{}", burst.rows, burst.bytes / burst.rows));
    flags.insert(flags.end(), {"--dtype", "u8", "--layout", "dense"});
    if (burst.pitch > burst.bytes / burst.rows) add("--pitch", burst.pitch);
    if (burst.reads > 1) add("--reads", burst.reads);
  } else {
    add("--blocks", std::min(burst.reads, max_reads));
    add("--block-bytes", std::max<std::uint64_t>(burst.read_bytes(), 1));
  }
  const auto method = scenario_of(burst, runtime).scenario.method;
  add("--host-memory", host_memory_names(method.host_memory));
  add("--dest", dest_names(method.dest));
  add("--mode", mode_names(method.mode));
  add("--direction", "to-host");
  return flags;
}

}  // namespace readbench::inspect
