#include "benches/catalogue.hpp"

namespace readbench {

std::vector<const Benchmark*> catalogue() {
  return {
      &hugepage_copy(),    &hugepage_read(),     &hugepage_write(),    &hugepage_gather(),
      &hugepage_acquire(), &dispatch_generate(), &dispatch_readback(), &dispatch_pipeline(),
      &dispatch_launch(),  &dispatch_link(),     &dispatch_latency(),  &padding_readback(),
      &padding_decode(),   &padding_encode(),    &padding_join(),
  };
}

}  // namespace readbench
