#include "benches/catalogue.hpp"

namespace readbench {

std::vector<const Benchmark*> catalogue() {
  return {
      &hugepage_copy(),     &hugepage_read(),   &hugepage_write(), &dispatch_generate(), &dispatch_readback(),
      &dispatch_pipeline(), &dispatch_launch(), &dispatch_link(),  &padding_readback(),
  };
}

}  // namespace readbench
