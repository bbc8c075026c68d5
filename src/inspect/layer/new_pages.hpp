// Tells a new destination from a reused one. Page faults would not: one huge page's stands for 512 others.
#pragma once

#include <cstddef>

namespace readbench::inspect {

// How many of the bytes that this thread is about to read to `destination` have no page yet. A tiny read, or
// a lone one under 64 KiB, is not worth the system call, and gets 0.
std::size_t bytes_without_pages(const void* destination, std::size_t bytes);

// The thread has done something else than read, so what was seen of its pages may be out of date.
void forget_pages();

}  // namespace readbench::inspect
