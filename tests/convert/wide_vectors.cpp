// The vector loops for 64-byte SVE, which only the tests use.
#define HWY_BASELINE_TARGETS HWY_SVE
#include <stdexcept>

#include "convert/vector_groups.hpp"

namespace readbench {

const TileKernels& wide_vector_tiles() {
  static constexpr TileKernels kernels = TileLoops<VectorGroups>::kernels(Isa::neon);
  if (svcntb() != 64) throw std::runtime_error("these tests need QEMU_CPU=max,sve512=on, which ctest sets");
  return kernels;
}

}  // namespace readbench
