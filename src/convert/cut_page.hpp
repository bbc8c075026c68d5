// Decodes a page that a chunk holds only a part of.
#pragma once

#include "convert/conversion.hpp"

namespace readbench {

// `to` is the place of the page's first value, and the bytes that `cut` skips have all come already. What
// cannot be finished yet waits in its own place in the output, so no state is kept anywhere else.
void decode_cut_page(std::byte* to, const ChunkPart& cut, const Conversion& conversion);

}  // namespace readbench
