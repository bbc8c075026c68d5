#define HWY_BASELINE_TARGETS HWY_AVX3
#include "convert/vector_groups.hpp"

namespace readbench {

constexpr TileKernels avx512_tiles = TileLoops<VectorGroups>::kernels(Isa::avx512);

}  // namespace readbench
