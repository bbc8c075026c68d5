// Lets the compiler vectorise a baseline's loop as the user's own build would.
#pragma once

#include "kernels/cpu.hpp"

namespace readbench {

// tt-metal is built for AVX2, so a baseline without it would be slower than the user's own code.
#if defined(__x86_64__)
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(Loop loop) {
  loop();
}
#endif

template <class Loop>
void run_vectorised(Loop loop) {
#if defined(__x86_64__)
  static const bool has_avx2 = isa_usable(Isa::avx2);
  if (has_avx2) return run_with_avx2(loop);
#endif
  loop();
}

}  // namespace readbench
