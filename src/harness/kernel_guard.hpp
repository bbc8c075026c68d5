// A kernel of the user's own runs in our process. However it ends that, the exit code is that of a failure.
#pragma once

#include "base/interrupt.hpp"

namespace readbench {

// While it lives, a crash, an abort or a call of exit() gets a message and exit 3.
class KernelGuard {
 public:
  KernelGuard();
  ~KernelGuard();
  KernelGuard(const KernelGuard&) = delete;
  KernelGuard& operator=(const KernelGuard&) = delete;

 private:
  SignalStack stack_;
};

}  // namespace readbench
