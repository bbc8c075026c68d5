// Every benchmark. One more is a short file, a declaration here and a line in catalogue.cpp.
#pragma once

#include <vector>

#include "harness/case.hpp"

namespace readbench {

const Benchmark& hugepage_copy();
const Benchmark& hugepage_read();
const Benchmark& hugepage_write();
const Benchmark& hugepage_gather();
const Benchmark& hugepage_acquire();
const Benchmark& dispatch_generate();
const Benchmark& dispatch_readback();
const Benchmark& dispatch_pipeline();
const Benchmark& dispatch_launch();
const Benchmark& dispatch_link();
const Benchmark& dispatch_latency();
const Benchmark& padding_readback();
const Benchmark& padding_decode();
const Benchmark& padding_encode();
const Benchmark& padding_join();

std::vector<const Benchmark*> catalogue();

}  // namespace readbench
