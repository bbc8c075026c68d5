#define HWY_BASELINE_TARGETS HWY_AVX2
#include "convert/vector_groups.hpp"

namespace readbench {

constexpr TileKernels avx2_tiles = TileLoops<VectorGroups>::kernels(Isa::avx2);

}  // namespace readbench
