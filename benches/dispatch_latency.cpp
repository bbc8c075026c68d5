// How long does a small read take, on an idle device and behind other work?
#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <optional>

#include "base/statistics.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "benches/device_job.hpp"

namespace readbench {
namespace {

// Even the fewest samples then hold over 100 reads.
constexpr std::size_t reads_a_run = 21;

// A kernel of about a millisecond, which is like a bulk copy over PCIe, whatever the device's speed.
DeviceJob busy_kernel(Device& device) {
  constexpr std::chrono::microseconds wanted{1000};
  for (std::size_t steps = 1;; steps *= 2) {
    const DeviceJob trial = launch_job(device, {.busy_steps = steps}, Mode::per_core, 0);
    trial.prepare({});
    const auto time =
        std::min({RunningJob(trial).wait(), RunningJob(trial).wait(), RunningJob(trial).wait()});
    if (time < wanted && steps < gib) continue;
    const auto scaled = std::max<std::size_t>(steps * static_cast<std::size_t>(Nanoseconds(wanted).count()) /
                                                  static_cast<std::size_t>(time.count()),
                                              1);
    return launch_job(device, {.busy_steps = scaled}, Mode::per_core, reads_a_run);
  }
}

// A copy from pageable memory would block the thread that is to read.
DeviceJob background_job(CaseSetup& setup, Device& queue) {
  queue.set_timing(untimed_device);
  if (setup[axis::load] == Background::kernel) return busy_kernel(queue);
  const Case bulk =
      setup.measured()
          .with(axis::bytes, setup[axis::load_bytes])
          .with(axis::host_memory, HostMemory::pinned)
          .with(axis::link_direction,
                setup[axis::load] == Background::to_host ? Direction::to_host : Direction::to_device);
  return link_copy(setup, bulk, queue, "load");
}

struct SmallReads {
  Device& device;
  Destination& landing;  // has a place for each read, so that every one is verified
  DeviceImage& tensor;
  Extent extent;
  std::unique_ptr<Device> second_queue;
  std::optional<DeviceJob> background;
  std::array<double, reads_a_run> seconds{};
  std::array<double, reads_a_run> background_seconds{};

  [[nodiscard]] Request request(std::size_t read) const {
    const std::size_t place_bytes = landing.bytes().size() / reads_a_run;
    return {.extents = {&extent, 1}, .target = landing.bytes().subspan(read * place_bytes, extent.row_bytes)};
  }

  void prepare(Pattern pattern) {
    if (background) background->prepare(pattern);
    landing.prepare(false);
    tensor.renew(pattern);
    device.set_timing(untimed_device);
    device.load(tensor.image());
    device.reserve(request(0));
    device.collect();
  }

  // Each read follows the start of a load of its own, so that none finds the load done.
  void run() {
    for (std::size_t read = 0; read < reads_a_run; ++read) {
      std::optional<RunningJob> load;
      if (background) load.emplace(*background);
      seconds[read] = to_seconds(time_request(device, request(read)));
      if (load) background_seconds[read] = to_seconds(load->wait());
    }
  }

  std::size_t verify() {
    landing.delivered();
    for (std::size_t read = 0; read < reads_a_run; ++read)
      static_cast<void>(tensor.check_packed(request(read).target));
    if (background) background->verify();
    return extent.row_bytes;
  }
};

StepRows summarize_reads(const FigureSeries& series) {
  const auto& seconds = series.at("read");
  StepRows rows;
  rows.add("time_p99(s)", quantile(seconds, 0.99));
  rows.add("reads", seconds.size());
  if (series.contains("load")) rows.add("load_time(s)", median(series.at("load")));
  return rows;
}

Operation build_latency(CaseSetup& setup) {
  const std::size_t bytes = setup[axis::bytes];
  const Background load = setup[axis::load];
  const bool copies = load == Background::to_host || load == Background::to_device;
  setup.expect_memory((reads_a_run + 1) * bytes +
                      (copies ? link_copy_memory(setup[axis::load_bytes], Direction::to_device) : 0));
  const auto reads =
      std::make_shared<SmallReads>(SmallReads{setup.device({}),
                                              setup.destination(reads_a_run * round_up(bytes, 64)),
                                              setup.tensor(plain_bytes(bytes)),
                                              {.row_bytes = bytes}});
  setup.note("timer", "none");
  if (load != Background::none) {
    reads->second_queue = reads->device.open_sibling();
    reads->background = background_job(setup, *reads->second_queue);
  }
  return {.prepare = [reads, &resources = setup.resources()] { reads->prepare(resources.next_pattern()); },
          // A sample is the median read, which a mean of them would not be.
          .run =
              [reads](Stopwatch& watch) {
                reads->run();
                watch.lap(Stage::device, from_seconds(reads_a_run * median(reads->seconds)));
              },
          .verify = [reads] { return reads->verify(); },
          .report =
              [reads](StepRows& rows) {
                for (const double seconds : reads->seconds) rows.add("read", seconds);
                if (reads->background) rows.add("load", median(reads->background_seconds));
              },
          .summarize = summarize_reads,
          .stages = {Stage::device},
          .batch = reads_a_run};
}

}  // namespace

const Benchmark& dispatch_latency() {
  static const Benchmark benchmark{
      .name = "dispatch/latency",
      .axes = {axis::bytes.over({"4", "64KiB"}), axis::load.over({"none", "to-host", "to-device", "kernel"}),
               axis::host_memory.over({"pinned", "pageable"}), axis::load_bytes.optional(), axis::device,
               axis::pages.optional()},
      .build = build_latency,
      .why_not = [](const Case&, const DeviceInfo& device) {
        return device.host_only ? std::optional(device.name + " has no link") : std::nullopt;
      }};
  return benchmark;
}

}  // namespace readbench
