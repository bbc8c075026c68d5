// Puts bytes where a device's DMA leaves them: in DRAM, and in no cache.
#pragma once

#include <cstddef>
#include <span>

namespace readbench {

// Writes back and evicts every line of `memory` from all caches, and waits for that.
void flush_caches(std::span<const std::byte> memory);

// Copies so that no line of the destination stays cached. Call drain_stores() before publishing the bytes.
void copy_to_dram(std::byte* to, std::span<const std::byte> from);

// Writes whole 16 B units to a 16 B boundary with streaming stores, as a runtime writes its commands. It
// loads them a word at a time, so that words which were only just stored are forwarded without a stall.
void stream_units(std::byte* to, std::span<const std::byte> from);

// Orders streaming stores before later stores.
void store_fence();

// Waits until every earlier store and flush has left the core.
void drain_stores();

// One step of a spin loop.
void cpu_pause();

}  // namespace readbench
