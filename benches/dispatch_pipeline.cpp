#include <algorithm>

#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "benches/device_steps.hpp"
#include "readback/pipeline.hpp"

namespace readbench {
namespace {

Operation build_pipeline(Trial& trial) {
  const std::size_t bytes = trial[axis::bytes];
  auto steps = plain_steps(trial);
  // A real device already runs beside the reader.
  if (trial.device_info().real) return readback_operation(trial, plain_bytes(bytes), std::move(steps), {});

  trial.expect_memory(2 * bytes);
  RingSizes rings = plain_rings(trial);
  rings.completion_bytes = round_up(std::clamp<std::size_t>(bytes / 4, 1, 4 * mib), completion_page_bytes);
  auto& device = trial.soft_device(rings);
  auto& team = trial.pair();
  const auto readback = make_readback(trial, device, plain_bytes(bytes), std::move(steps));
  const auto times = std::make_shared<PipelineTimes>();

  return {.prepare = [=, &bench = trial.bench()] { readback->prepare(bench.next_pattern()); },
          .run =
              [=, &device, &team](Stopwatch& watch) {
                *times = run_pipeline(team, device, readback->open_buffers(), *readback,
                                      [&] { return readback->received_bytes(); });
                watch.lap(Stage::device, times->span);
              },
          .verify = [=] { return readback->verify(); },
          .report =
              [=, &device](Record& record) {
                report_counters(record, device, true);
                report_waits(record, *times);
                record.add("ring_bytes", rings.completion_bytes);
              },
          .stages = {Stage::device},
          .traffic = Traffic{bytes, bytes}};
}

}  // namespace

const Benchmark& dispatch_pipeline() {
  static const Benchmark benchmark{
      .name = "dispatch/pipeline",
      .question = "With the device and the reader running at once, which one waits?",
      .axes = with_device_axes({axis::bytes.over({"675840", "21626880"}), axis::cores.over({"64", "4096"}),
                                axis::mode.over({"per-core", "batched", "gather"}), axis::kernel.optional(),
                                axis::host_memory.optional()}),
      .build = build_pipeline};
  return benchmark;
}

}  // namespace readbench
