#pragma once

#include <cstring>
#include <deque>
#include <optional>
#include <random>
#include <string>

#include "dispatch/soft_device.hpp"
#include "host/plan.hpp"
#include "readback/readback.hpp"

namespace readbench {

inline int test_node() {
  static const int node = make_plan(local_topology(), {}).node;
  return node;
}

// Rings that wrap often, and cut chunks in the middle of pages.
inline RingSizes small_rings(const Workload& workload, std::mt19937_64& random) {
  return {4096, 4096 * (1 + random() % 40), workload.slot_bytes(), workload.card.has_value()};
}

// Owns the buffers that a readback asks for. The first is the output.
struct Buffers {
  explicit Buffers(Dest dest) : usual(dest) {}

  BufferMaker maker() {
    return [this](std::size_t bytes, std::optional<Dest> dest, const std::string&) -> Destination& {
      return made.emplace_back(DestinationSpec{bytes, dest.value_or(usual), test_node()});
    };
  }

  Dest usual;
  std::deque<Destination> made;
};

// A readback with its own tensor and buffers.
struct Rig {
  Rig(Device& device, const Workload& workload, Strategy strategy, Mode mode, Dest dest = Dest::reused,
      KernelFunction copy = std::memcpy, HostType to = HostType::unchanged,
      StripPass strip = StripPass::library)
      : tensor(workload),
        steps(steps_for(workload, strategy, mode, device.info(), to, strip)),
        buffers(dest),
        readback(device, tensor, steps, copy, plan_passes(workload, steps), buffers.maker()),
        output(buffers.made.front()) {}

  std::size_t run() {
    pattern = pattern.next();
    readback.prepare(pattern);
    Clock clock;
    Stopwatch watch(clock);
    readback.run(watch);
    return readback.verify();
  }

  DeviceImage tensor;
  ReadSteps steps;
  Buffers buffers;
  Readback readback;
  Destination& output;
  Pattern pattern;
};

}  // namespace readbench
