#include "benches/device_steps.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "benches/upload_steps.hpp"
#include "scenario/read_plan.hpp"

namespace readbench {
namespace {

// The plain copy that is most like the reader's, on which `auto` can race its kernels quickly.
Case copy_like(const CaseSetup& setup, const DeviceImage& tensor, const ReadSteps& steps) {
  const Geometry& geometry = tensor.geometry();
  std::size_t bytes = steps.moved_bytes;
  std::size_t pieces = steps.extents.size();
  if (steps.mode == Mode::gather) pieces = std::min(pieces, divide_up(bytes, least_gather_chunk_bytes));
  if (steps.reading == Reading::copy_pages || steps.copy_page_bytes != 0) pieces = geometry.pages();
  if (steps.reading == Reading::copy_pages) bytes = pieces * geometry.page_bytes;
  if (pieces > max_cores) {
    bytes = bytes / pieces * max_cores;
    pieces = max_cores;
  }
  return Case{&hugepage_copy()}
      .with(axis::bytes, bytes)
      .with(axis::pieces, pieces)
      .with(axis::offset, sizeof(RecordHeader))
      .with(axis::dest, setup[axis::dest])
      .with(axis::pages, setup[axis::pages] == Pages::small ? Pages::small : Pages::automatic)
      .with(axis::kernel, "auto");
}

}  // namespace

std::vector<AxisRange> with_device_axes(std::vector<AxisRange> axes) {
  axes.insert(axes.end(),
              {axis::device, axis::pages.optional(), axis::timing.optional(), axis::fence.optional()});
  return axes;
}

ReadSteps plain_steps(const CaseSetup& setup) {
  const std::size_t bytes = setup[axis::bytes];
  if (bytes < setup[axis::cores])
    throw UsageError("there are more cores than bytes", {"give more bytes, or fewer cores"});
  auto steps = steps_for(plain_bytes(bytes), Strategy::padded, setup[axis::mode], setup.device_info());
  steps.extents = even_extents(bytes, setup[axis::cores]);
  return steps;
}

RingSizes plain_rings(const CaseSetup& setup) {
  return RingSizes::for_read(setup.largest(axis::bytes), setup.largest(axis::cores), 32);
}

std::shared_ptr<Readback> make_readback(CaseSetup& setup, Device& device, const Workload& workload,
                                        ReadSteps steps) {
  auto& tensor = setup.tensor(workload);
  // `soft` packs in host memory, which must be taken before the harness counts what is left.
  if (steps.pack_on_device && device.info().host_only) {
    device.load(tensor.image());
    device.reserve({.pack = &tensor.geometry().layout});
  }
  auto& output = setup.destination(steps.output_bytes);
  auto* staging = steps.staged ? &setup.destination(steps.moved_bytes, "staging") : nullptr;
  auto* between = steps.between_bytes != 0 ? &setup.destination(steps.between_bytes, "between") : nullptr;
  KernelFunction copy = nullptr;
  if (steps.reading == Reading::copy || steps.reading == Reading::copy_pages) {
    copy = setup.kernel(Role::copy, copy_like(setup, tensor, steps));
  }
  if (steps.staged || steps.reading == Reading::strip) {
    setup.note("strip_kernel", std::string(isa_name(strip_method(steps, tensor.geometry()).kernel.isa)));
  }
  if (steps.staged) setup.note("strip", strip_pass_names(steps.strip_pass));
  return std::make_shared<Readback>(device, tensor, std::move(steps), copy, output, staging, between);
}

Operation readback_operation(CaseSetup& setup, const Workload& workload, ReadSteps steps, RingSizes rings) {
  setup.expect_memory(workload.geometry().padded_bytes + steps.output_bytes + steps.between_bytes +
                      (steps.staged ? steps.moved_bytes : 0));
  Device& device = setup.device(rings);
  // Where the link's time counts, the padding has crossed it within that time, whatever the host then reads.
  const bool reads_all = steps.reading == Reading::copy || !device.info().host_only;
  const Traffic traffic{steps.moved_bytes, workload.useful_bytes(), !reads_all};
  const bool narrows = steps.to == HostType::bf16;
  const auto link = workload.link_rate(steps.direct);
  std::vector stages{Stage::destination, Stage::generate, Stage::device, Stage::copy};
  if (steps.staged) stages.push_back(Stage::strip);
  if (steps.between_bytes != 0) stages.push_back(Stage::convert);
  const auto readback = make_readback(setup, device, workload, std::move(steps));

  return {.prepare =
              [=, &device, &resources = setup.resources(), timing = setup.timing()] {
                device.set_timing(timing);
                readback->prepare(resources.next_pattern());
              },
          .run = [=](Stopwatch& watch) { readback->run(watch); },
          // A narrower host type has fewer bytes than the values that they vouch for.
          .verify = [=] { return std::max(readback->verify(), narrows ? traffic.useful_bytes : 0); },
          .report =
              [&device](StepRows& record) {
                const auto kernels = report_counters(record, device).kernels;
                if (kernels) record.add("uses_compute_units", *kernels > 0);
              },
          .release = [=] { readback->release(); },
          .stages = stages,
          .host_only = device.info().host_only,
          .traffic = traffic,
          .whole_readback = true,
          .link_rate = link && device.info().host_only ? std::optional(link->bytes_a_second) : std::nullopt};
}

Operation transfer_operation(CaseSetup& setup, const Workload& workload, ReadSteps steps, RingSizes rings) {
  if (setup[axis::direction] == Direction::to_device)
    return upload_operation(setup, workload, std::move(steps));
  return readback_operation(setup, workload, std::move(steps), rings);
}

std::optional<std::string> why_not_this_way(const Case& measured, const Workload& workload,
                                            const DeviceInfo& device) {
  if (measured[axis::direction] == Direction::to_host) return {};
  return why_no_upload(measured, workload, device);
}

Counters report_counters(StepRows& record, Device& device, bool simulated, std::size_t batch) {
  const Counters counters = device.collect();
  if (counters.commands == 0) throw Failure(device.info().name + " counted no command");
  const auto add = [&](const char* name, auto total) { record.add(name, ratio_of(total, batch)); };
  add("commands", counters.commands);
  if (counters.command_bytes) add("command_bytes", *counters.command_bytes);
  add("doorbells", counters.doorbells);
  record.add("host_only", device.info().host_only && !simulated);
  record.add("simulated", simulated);
  if (counters.enqueue_seconds) add("enqueue_time(s)", *counters.enqueue_seconds);
  if (counters.device_seconds) add("device_time(s)", *counters.device_seconds);
  if (counters.fences) {
    add("induced_fences", counters.fences->count);
    add("induced_fence_time(s)", counters.fences->seconds);
  }
  return counters;
}

void report_waits(StepRows& record, const PipelineTimes& times, std::size_t batch) {
  record.add("generate_time(s)", ratio_of(to_seconds(times.generate), batch));
  record.add("device_wait_time(s)", ratio_of(to_seconds(times.device_wait), batch));
  record.add("reader_wait_time(s)", ratio_of(to_seconds(times.reader_wait), batch));
}

}  // namespace readbench
