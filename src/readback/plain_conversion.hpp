// The baseline's conversions: plain loops that the compiler vectorises, each a pass of its own over memory.
#pragma once

#include <cstddef>
#include <span>

#include "readback/host_type.hpp"

namespace readbench {

// From bf16 to f32, or from f32 to bf16.
void convert_values(std::byte* to, HostType type, std::span<const std::byte> values);

// From f32 to bf16, for unpacked block floats. They need no rounding, and a NaN keeps its bits.
void narrow_values(std::byte* to, std::span<const std::byte> values);

// Block-float tiles to tiles of the host's type, in the same order, as tt-metal does before it untilizes.
void unpack_tiles(std::byte* to, HostType type, std::span<const std::byte> tiles, Dtype dtype,
                  const Geometry& geometry);

}  // namespace readbench
