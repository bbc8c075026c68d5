#include "benches/catalogue.hpp"
#include "benches/device_steps.hpp"
#include "scenario/read_plan.hpp"

namespace readbench {
namespace {

// The commands are checked by running them afterwards, on shards too small to take any time.
Operation build_generate(CaseSetup& setup) {
  constexpr std::size_t shard_bytes = 64;
  const std::size_t bytes = setup[axis::cores] * shard_bytes;
  const std::size_t most = setup.largest(axis::cores);
  auto& device =
      setup.soft_device({RingSizes::for_read(0, most, 32).issue_bytes, 64 * completion_page_bytes});
  auto steps = steps_for(plain_bytes(bytes), Strategy::padded, setup[axis::mode], device.info());
  steps.extents = even_extents(bytes, setup[axis::cores]);
  const auto readback = make_readback(setup, device, plain_bytes(bytes), std::move(steps));
  const auto request = std::make_shared<Request>();

  return {.prepare =
              [=, &resources = setup.resources()] {
                readback->prepare(resources.next_pattern());
                *request = readback->open_buffers();
              },
          .run =
              [=, &device](Stopwatch&) {
                device.discard();
                device.submit(*request, 0);
              },
          .verify =
              [=, &device] {
                do {
                  device.advance();
                } while (!device.drain(*readback));
                return readback->verify();
              },
          .report = [&device](StepRows& record) { report_counters(record, device); },
          .release = [&device] { device.discard(); },
          .repeatable = true};
}

}  // namespace

const Benchmark& dispatch_generate() {
  static const Benchmark benchmark{
      .name = "dispatch/generate",
      .axes = {axis::cores.over({"1", "64", "512", "4096"}),
               axis::mode.over({"per-core", "batched", "gather"}), axis::pages.optional()},
      .build = build_generate,
      .why_not = [](const Case&, const DeviceInfo& device) {
        return device.host_only
                   ? std::nullopt
                   : std::optional("a runtime writes its commands out of sight; see enqueue_time(s)");
      }};
  return benchmark;
}

}  // namespace readbench
