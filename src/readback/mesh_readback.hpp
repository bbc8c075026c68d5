// The readback of a mesh: every device's part, and then the join. As in tt-metal, one thread writes all the
// commands, and the devices' rings are read side by side.
#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "readback/mesh_join.hpp"
#include "readback/readback.hpp"

namespace readbench {

struct MeshDevice {
  Device* device;
  DeviceImage* tensor;
};

// Its calls are those of a Readback.
class MeshReadback {
 public:
  MeshReadback(std::span<const MeshDevice> devices, const ReadSteps& steps, KernelFunction copy,
               const PassPlan& plan, const BufferMaker& make_buffer, Workers workers);

  void prepare(Pattern pattern);
  void run(Stopwatch& watch);
  std::size_t verify();
  Counters collect();
  void release();

 private:
  struct Read {
    Device* device = nullptr;
    const Request* request = nullptr;
    std::size_t issued = 0;
    bool landed = false;
  };

  void read_all(Stopwatch& watch);
  void run_passes_side_by_side(Stopwatch& watch);

  Workers workers_;
  bool in_python_;
  PassChain join_;
  MeshParts places_;
  std::vector<std::size_t> joined_;  // the devices that hold no copy
  std::deque<Readback> parts_;
  std::vector<Read> reads_;
  std::vector<std::span<const std::byte>> results_;  // of the joined parts
};

}  // namespace readbench
