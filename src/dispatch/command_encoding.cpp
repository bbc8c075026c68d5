#include "dispatch/command_encoding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"
#include "kernels/cache.hpp"

namespace readbench {
namespace {

enum class Opcode : std::uint64_t { wait = 1, stall, write_to_host, relay, relay_gather };

struct CommandFields {
  Opcode opcode{};
  std::uint64_t sequence = 0;
  std::uint64_t bytes = 0;
  // wait: the route; write_to_host and relay: the offset; relay_gather: the entries
  std::uint64_t argument = 0;
};
static_assert(sizeof(CommandFields) == 32);

constexpr std::uint64_t packed_route = 1;
constexpr std::uint64_t direct_route = 2;

void append(Ring& ring, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto place = ring.reserve(bytes.size());
    stream_units(place.data(), bytes.first(place.size()));
    bytes = bytes.subspan(place.size());
  }
}

void take(Ring& ring, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const auto pending = ring.readable();
    if (pending.empty()) throw Failure("a command in the issue ring is cut short");
    const std::size_t size = std::min(pending.size(), bytes.size());
    std::memcpy(bytes.data(), pending.data(), size);
    ring.release(size);
    bytes = bytes.subspan(size);
  }
}

void append_sequence(Ring& ring, std::size_t slot_bytes, const CommandFields& relay, Route route,
                     std::size_t target_offset) {
  const CommandFields wait{Opcode::wait, relay.sequence, 0,
                           (route.packed ? packed_route : 0) | (route.direct ? direct_route : 0)};
  const CommandFields stall{Opcode::stall, relay.sequence};
  const CommandFields write{Opcode::write_to_host, relay.sequence, relay.bytes, target_offset};
  if (slot_bytes == sizeof(CommandFields)) {
    const std::array slots{wait, stall, write, relay};
    return append(ring, std::as_bytes(std::span(slots)));
  }
  const std::array slots{wait,  CommandFields{}, stall, CommandFields{},
                         write, CommandFields{}, relay, CommandFields{}};
  append(ring, std::as_bytes(std::span(slots)));
}

// Sixteen entries are a whole number of slots of either size.
constexpr std::size_t entries_a_group = 16;
constexpr std::size_t field_bytes = 6;
using EntryGroup = std::array<std::byte, entries_a_group * 2 * field_bytes>;

}  // namespace

void CommandFormat::write_read(Ring& ring, std::uint32_t sequence, const Extent& extent, Route route) const {
  append_sequence(ring, slot_bytes_, {Opcode::relay, sequence, extent.row_bytes, extent.offset}, route,
                  extent.target_offset);
}

void CommandFormat::write_gather(Ring& ring, std::uint32_t sequence, std::span<const Extent> extents,
                                 Route route) const {
  const std::size_t payload =
      extents.back().target_offset + extents.back().row_bytes - extents.front().target_offset;
  append_sequence(ring, slot_bytes_, {Opcode::relay_gather, sequence, payload, extents.size()}, route,
                  extents.front().target_offset);
  while (!extents.empty()) {
    const std::size_t count = std::min(entries_a_group, extents.size());
    EntryGroup group{};
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(&group[i * entry_bytes], &extents[i].offset, field_bytes);
      std::memcpy(&group[i * entry_bytes + field_bytes], &extents[i].row_bytes, field_bytes);
    }
    append(ring, std::span(group).first(round_up(count * entry_bytes, slot_bytes_)));
    extents = extents.subspan(count);
  }
}

void CommandFormat::read(Ring& ring, ReadCommand& command) const {
  std::array<CommandFields, 8> slots;
  take(ring, std::as_writable_bytes(std::span(slots)).first(sequence_bytes()));
  const auto slot = [&](std::size_t i) { return slots[i * slot_bytes_ / sizeof(CommandFields)]; };
  const CommandFields relay = slot(3);
  const bool in_order = slot(0).opcode == Opcode::wait && slot(1).opcode == Opcode::stall &&
                        slot(2).opcode == Opcode::write_to_host &&
                        (relay.opcode == Opcode::relay || relay.opcode == Opcode::relay_gather);

  command.sequence = static_cast<std::uint32_t>(relay.sequence);
  command.route = {(slot(0).argument & packed_route) != 0, (slot(0).argument & direct_route) != 0};
  command.target_offset = slot(2).argument;
  command.payload_bytes = slot(2).bytes;
  command.pieces.clear();
  if (relay.opcode == Opcode::relay) command.pieces.push_back({relay.argument, relay.bytes});
  while (in_order && relay.opcode == Opcode::relay_gather && command.pieces.size() < relay.argument) {
    const std::size_t count = std::min(entries_a_group, relay.argument - command.pieces.size());
    EntryGroup group;
    take(ring, std::span(group).first(round_up(count * entry_bytes, slot_bytes_)));
    for (std::size_t i = 0; i < count; ++i) {
      auto& piece = command.pieces.emplace_back();
      std::memcpy(&piece.offset, &group[i * entry_bytes], field_bytes);
      std::memcpy(&piece.bytes, &group[i * entry_bytes + field_bytes], field_bytes);
    }
  }
  std::size_t relayed = 0;
  for (const auto& piece : command.pieces) relayed += piece.bytes;
  if (!in_order || relayed != command.payload_bytes) {
    throw Failure(fmt::format("command {} in the issue ring is malformed", slot(0).sequence));
  }
}

}  // namespace readbench
