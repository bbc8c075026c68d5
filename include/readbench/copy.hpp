// A copy for data that a device has just written. Link readbench::copy.
#pragma once

#include <cstddef>

namespace readbench {

// Copies as memcpy does, with the kernel that a fixed rule picks for this CPU and size. The ranges must not
// overlap. It is thread-safe, never allocates, and fences its streaming stores before it returns.
void copy(void* to, const void* from, std::size_t bytes);

}  // namespace readbench
