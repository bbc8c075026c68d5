#define HWY_BASELINE_TARGETS HWY_NEON
#include "convert/vector_groups.hpp"

namespace readbench {

constexpr TileKernels neon_tiles = TileLoops<VectorGroups>::kernels(Isa::neon);

}  // namespace readbench
