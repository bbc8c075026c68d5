// How fast is a real device's link?
#include <optional>
#include <string>
#include <vector>

#include "benches/catalogue.hpp"
#include "benches/device_job.hpp"
#include "benches/device_steps.hpp"
#include "benches/link_at_once.hpp"

namespace readbench {
namespace {

Operation link_one_way(CaseSetup& setup) {
  const std::size_t bytes = setup[axis::bytes];
  const DeviceJob copy = link_copy(setup, setup.measured(), setup.device({}), "output");
  return {.prepare =
              [copy, &resources = setup.resources(), timing = setup.timing()] {
                copy.device->set_timing(timing);
                copy.prepare(resources.next_pattern());
              },
          .run =
              [copy](Stopwatch& watch) {
                EmptySink sink;
                watch.lap(Stage::destination);
                run_request(*copy.device, *copy.request, sink, watch);
              },
          .verify = copy.verify,
          .report =
              [copy](StepRows& record) {
                record.add("uses_compute_units", report_counters(record, *copy.device).kernels > 0U);
              },
          .stages = {Stage::destination, Stage::generate, Stage::device, Stage::copy},
          .traffic = Traffic{bytes, bytes},
          .whole_readback = copy.request->direction == Direction::to_host};
}

Operation build_link(CaseSetup& setup) {
  const std::size_t bytes = setup[axis::bytes];
  const Direction direction = setup[axis::link_direction];
  const std::size_t others = devices_of_link(setup.measured()).size() - 1;
  setup.expect_memory(link_copy_memory(bytes, direction) + others * bytes);
  if (others != 0) return link_on_all_devices(setup);
  return direction == Direction::both ? link_both_ways(setup) : link_one_way(setup);
}

std::optional<std::string> why_no_link(const Case& measured, const DeviceInfo& device) {
  if (device.host_only) return device.name + " has no link";
  if (measured[axis::engine] == LinkEngine::kernel && measured[axis::host_memory] == HostMemory::pageable)
    return "a kernel reaches only pinned or registered memory";
  if (measured[axis::other_devices].none()) return {};
  if (measured[axis::link_direction] == Direction::both)
    return "several devices copy in one direction at a time";
  if (devices_of_link(measured).size() < 2)
    return "there is no device beside " + device.name + " to copy with";
  return {};
}

std::vector<AxisRange> link_axes() {
  auto axes =
      with_device_axes({axis::bytes.over({"4", "64KiB", "21626880", "256MiB"}),
                        axis::link_direction.over({"to-host", "to-device", "both"}),
                        axis::host_memory.over({"pinned", "pageable", "registered"}), axis::offset.optional(),
                        axis::engine.optional(), axis::other_devices.optional()});
  for (AxisRange& range : axes) {
    if (range.name != axis::timing.name && range.name != axis::fence.name) continue;
    range.reach = {"one copy at a time on a real device", [](const Case& measured, const DeviceInfo&) {
                     return measured[axis::link_direction] != Direction::both &&
                            measured[axis::other_devices].none();
                   }};
  }
  return axes;
}

}  // namespace

const Benchmark& dispatch_link() {
  static const Benchmark benchmark{
      .name = "dispatch/link", .axes = link_axes(), .build = build_link, .why_not = why_no_link};
  return benchmark;
}

}  // namespace readbench
