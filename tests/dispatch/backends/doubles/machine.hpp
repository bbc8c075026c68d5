// The GPUs behind the CUDA and HIP doubles. They do nothing until a stream is synchronised, which is the
// latest that a real one may, and the host cannot touch their memory.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "dispatch/backends/doubles/control.hpp"
#include "dispatch/backends/gpu/api.hpp"

namespace readbench::doubles {

// Thrown inside a double for a call that the documentation forbids.
struct BrokenRule {
  gpu::Status status;
  std::string rule;
};

inline void require(bool holds, const char* rule, gpu::Status status = GPU(ErrorInvalidValue)) {
  if (!holds) throw BrokenRule{status, rule};
}

struct Activity {
  const char* kernel = nullptr;  // or a copy
  bool to_device = false;
  std::size_t bytes = 0;
  std::size_t copies = 1;
  bool in_graph = false;
  std::uint64_t planted_ns = 0;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
};

// Each node enqueues its command on the stream that it is given.
using FakeGraph = std::vector<std::function<void(gpu::Stream)>>;

using HostTime = std::chrono::steady_clock::time_point;

struct FakeStream {
  int device = 0;
  std::optional<FakeGraph> capture;
  std::vector<std::function<void()>> pending;
  HostTime busy_until;  // with planted costs
};

struct FakeEvent {
  int device = 0;
  bool recorded = false;
  std::optional<std::uint64_t> time_ns;
};

struct HostRange {
  std::size_t bytes = 0;
  bool registered = false;  // or allocated
};

class Machine {
 public:
  static constexpr std::size_t device_bytes = std::size_t{2} << 30;
  static constexpr std::size_t max_pitch = (std::size_t{1} << 31) - 1;
  static constexpr std::uintptr_t first_device_address = std::uintptr_t{1}
                                                         << 62;  // no host has such an address

  void* allocate(std::size_t bytes);
  void free(void* memory);

  // Where the double really keeps `bytes` of the memory of `device`. They must lie in one allocation, or in
  // one range of mapped host memory.
  std::byte* resolve(const void* memory, std::size_t bytes, int device);

  // A copy must not run from page-locked memory into other memory.
  void check_host(const void* memory, std::size_t bytes) const;
  void add_host(void* memory, HostRange range);
  void remove_host(void* memory, bool registered);

  // A batch hands the host's end to the device as it is. This gives the memory that the device would find
  // there.
  [[nodiscard]] void* host_end_of_batch(const void* memory, std::size_t bytes) const;

  // The address by which a kernel reaches page-locked memory. It is not the host's.
  [[nodiscard]] void* mapped_address(void* memory) const;

  template <class Handle>
  Handle new_handle() {
    ++control().live_objects;
    return reinterpret_cast<Handle>(++last_handle_);
  }

  // Only copies and launches may go to a stream that is capturing.
  FakeStream& stream(gpu::Stream handle, bool may_capture = false);
  FakeEvent& event(gpu::Event handle);
  void enqueue(FakeStream& stream, Activity activity, std::function<void()> work);
  void synchronize(FakeStream& stream);
  void require_idle() const;

  // Each thread starts on device 0.
  static int& current_device();

  std::map<gpu::Stream, FakeStream> streams;
  std::map<gpu::Event, FakeEvent> events;
  std::map<const void*, std::string> kernels;
  std::map<void*, FakeGraph> graphs;  // captured or instantiated
  std::uint64_t clock_ns = 1'000'000;
  std::function<void(const Activity&)> on_activity;

 private:
  struct Allocation {
    int device = 0;
    std::size_t bytes = 0;
    std::vector<std::byte> storage;  // with a margin that must stay as it was
  };

  void require_page_locked(std::uintptr_t first, std::size_t bytes) const;

  std::map<std::pair<int, int>, HostTime> engines_busy_until_;  // by device and engine
  std::uintptr_t last_handle_ = 0x100;
  std::map<std::uintptr_t, Allocation> allocations_;
  std::map<std::uintptr_t, HostRange> host_ranges_;
  std::uintptr_t next_address_ = first_device_address;
};

Machine& machine();

// Runs the body of a runtime call, and turns an injected failure or a broken rule into its status. A call
// that releases something does so even when it is made to fail, so that any leak is the caller's. Threads
// take turns.
gpu::Status call(const char* name, const std::function<void()>& body, bool releases = false);

}  // namespace readbench::doubles
