// What does a launch cost to submit, and to complete?
#include <memory>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "benches/device_job.hpp"
#include "benches/device_steps.hpp"

namespace readbench {
namespace {

constexpr std::size_t least_launches_a_run = 32;

// An empty command delivers no bytes, so all that shows of it is that it was counted and came back.
void require_counted(const StepRows& record) {
  if (record.at("commands") != 1) throw Failure("the device did not count one command for each launch");
}

// The reader has verified each launch's record.
Operation simulated_launches(CaseSetup& setup, std::size_t launches) {
  SoftDevice& device = setup.soft_device(RingSizes::for_read(0, launches, 32));
  const auto times = std::make_shared<PipelineTimes>();
  return {.prepare = [&device] { device.collect(); },
          .run =
              [=, &device, &team = setup.pair(), depth = setup[axis::depth]](Stopwatch& watch) {
                watch.lap(Stage::device, (*times = run_launches(team, device, launches, depth)).span);
              },
          .verify = [] { return sizeof(RecordHeader); },
          .report =
              [=, &device](StepRows& record) {
                report_counters(record, device, true, launches);
                report_waits(record, *times, launches);
                record.add("enqueue_time(s)", ratio_of(to_seconds(times->generate), launches));
                require_counted(record);
              },
          .stages = {Stage::device},
          .batch = launches};
}

Operation build_launch(CaseSetup& setup) {
  const std::size_t depth = setup[axis::depth];
  const std::size_t waits = divide_up(least_launches_a_run, depth);
  const std::size_t launches = waits * depth;
  if (setup.device_info().host_only) return simulated_launches(setup, launches);

  Device& device = setup.device({});
  const DeviceJob job =
      launch_job(device, {.count = depth, .arguments = setup[axis::arguments]}, setup[axis::mode], waits);
  return {.prepare =
              [job, timing = setup.timing()] {
                job.device->set_timing(timing);
                job.prepare({});
              },
          .run =
              [job, waits](Stopwatch& watch) {
                for (std::size_t wait = 0; wait < waits; ++wait) {
                  job.device->submit(*job.request, 0);
                  job.device->advance();
                }
                watch.lap(Stage::device);
              },
          .verify = job.verify,
          .report =
              [launches, &device](StepRows& record) {
                report_counters(record, device, false, launches);
                require_counted(record);
              },
          .stages = {Stage::device},
          .batch = launches};
}

std::optional<std::string> why_no_launch(const Case& measured, const DeviceInfo& device) {
  const Mode mode = measured[axis::mode];
  if (mode != Mode::per_core && mode != Mode::batched && mode != Mode::graph)
    return "the mode " + mode_names(mode) + " is for copies, and not for launches";
  if (device.host_only && measured[axis::arguments] != 0)
    return device.name + " has no kernel to take arguments";
  return {};
}

}  // namespace

const Benchmark& dispatch_launch() {
  static const Benchmark benchmark{
      .name = "dispatch/launch",
      .axes = with_device_axes({axis::arguments.optional(), axis::depth.optional(), axis::mode.optional()}),
      .build = build_launch,
      .why_not = why_no_launch};
  return benchmark;
}

}  // namespace readbench
