// One device of the CUDA or HIP runtime: its errors, its description, and making it current.
#pragma once

#include "dispatch/backends/gpu/api.hpp"
#include "dispatch/device.hpp"

// Calls GPU(function) on the device of `context`, and throws an error that names the call.
#define GPU_CALL(context, function, ...) \
  ((context).select(), (context).check(GPU(function)(__VA_ARGS__), GPU_PREFIX #function))

namespace readbench::gpu {

class Context {
 public:
  explicit Context(int index) : index_(index) {}

  // The runtime keeps a current device for each thread. Asking it costs more than remembering.
  void select() const {
    if (current() == index_) [[likely]] {
      return;
    }
    current() = -1;
    check(GPU(SetDevice)(index_), GPU_PREFIX "SetDevice");
    current() = index_;
  }

  void check(Status status, const char* call) const {
    if (status != GPU(Success)) [[unlikely]] {
      fail(status, call);
    }
  }

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] std::string name() const { return GPU_PREFIX ":" + std::to_string(index_); }

  // Its modes are graph and, if the runtime and the driver both have it, batch-api.
  [[nodiscard]] DeviceInfo describe() const;

  // Whether a batch of copies may name registered memory by the host's address. On WSL2 it faults on that.
  [[nodiscard]] bool batches_take_host_addresses() const;

 private:
  static int& current() {
    thread_local int device = -1;
    return device;
  }

  [[noreturn]] void fail(Status status, const char* call) const;

  int index_;
};

}  // namespace readbench::gpu
