// Do a read and an upload really run at once?
#include <algorithm>
#include <array>
#include <memory>
#include <string>

#include "base/units.hpp"
#include "benches/device_job.hpp"
#include "benches/link_at_once.hpp"

namespace readbench {
namespace {

// How much of the shorter copy was hidden. Events cannot tell a copy that runs from one that waits for an
// engine, but the time that is saved can.
constexpr double overlap_of(double one_alone, double other_alone, double together) {
  return std::clamp((one_alone + other_alone - together) / std::min(one_alone, other_alone), 0.0, 1.0);
}
static_assert(overlap_of(2, 4, 4) == 1 && overlap_of(2, 4, 5) == 0.5 && overlap_of(2, 4, 7) == 0);

// One direction. Its rates go by the device's events, since the host sees only when both are done.
struct Way {
  DeviceJob copy;
  std::string name;
  Nanoseconds alone{};
  double alone_device_seconds = 0;
};

struct Duplex {
  std::unique_ptr<Device> sibling;
  std::array<Way, 2> ways;
  Nanoseconds together{};

  // The copies alone would leave the right bytes behind, so those at once get others.
  void prepare(SharedResources& resources) {
    for (Way& way : ways) {
      way.copy.device->set_timing({.timer = Timer::event});
      way.copy.prepare(resources.next_pattern());
      way.alone = RunningJob(way.copy).wait();
      way.alone_device_seconds = way.copy.device->collect().device_seconds.value_or(0);
    }
    for (const Way& way : ways) way.copy.prepare(resources.next_pattern());
  }

  void run() {
    const auto start = steady_now();
    RunningJob read(ways[0].copy);
    RunningJob upload(ways[1].copy);
    read.wait();
    upload.wait();
    together = steady_now() - start;
  }

  void report(StepRows& rows, std::size_t bytes) const {
    const auto add_rate = [&](const std::string& name, double seconds) {
      if (seconds > 0) rows.add(name + "(GB/s)", ratio_of(bytes, seconds) / 1e9);
    };
    bool uses_kernels = false;
    for (const Way& way : ways) {
      const Counters counters = way.copy.device->collect();
      add_rate(way.name, counters.device_seconds.value_or(0));
      add_rate(way.name + "_alone", way.alone_device_seconds);
      uses_kernels |= counters.kernels > 0U;
    }
    rows.add("uses_compute_units", uses_kernels);
    rows.add("overlap",
             overlap_of(to_seconds(ways[0].alone), to_seconds(ways[1].alone), to_seconds(together)));
  }
};

}  // namespace

Operation link_both_ways(CaseSetup& setup) {
  const std::size_t bytes = setup[axis::bytes];
  Device& device = setup.device({});
  setup.note("timer", timer_names(Timer::event));
  const auto going = [&](Direction direction) {
    return setup.measured().with(axis::link_direction, direction);
  };
  const auto duplex = std::make_shared<Duplex>();
  duplex->sibling = device.open_sibling();
  duplex->ways = {
      Way{link_copy(setup, going(Direction::to_host), device, "output"), "to_host"},
      Way{link_copy(setup, going(Direction::to_device), *duplex->sibling, "source"), "to_device"}};
  return {.prepare = [duplex, &resources = setup.resources()] { duplex->prepare(resources); },
          .run = [duplex](Stopwatch&) { duplex->run(); },
          .verify = [duplex] { return duplex->ways[0].copy.verify() + duplex->ways[1].copy.verify(); },
          .report = [duplex, bytes](StepRows& rows) { duplex->report(rows, bytes); },
          .summarize = median_figures,
          .traffic = Traffic{2 * bytes, 2 * bytes}};
}

}  // namespace readbench
