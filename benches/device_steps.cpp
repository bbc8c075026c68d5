#include "benches/device_steps.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "benches/upload_steps.hpp"
#include "readback/mesh_readback.hpp"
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

struct ReadSetup {
  DeviceImage& tensor;
  KernelFunction copy;
};

ReadSetup set_up_read(CaseSetup& setup, Device& device, const Workload& workload, const ReadSteps& steps,
                      std::size_t part = 0) {
  auto& tensor = setup.tensor(workload, part);
  // `soft` packs in host memory, which must be taken before the harness counts what is left.
  if (steps.pack_on_device && device.info().host_only) {
    device.load(tensor.image());
    device.reserve({.pack = &tensor.geometry().layout});
  }
  const bool python = is_ttnn_call(steps.strip_pass);
  if (!python && (steps.staged || steps.reading == Reading::strip))
    setup.note("strip_kernel", std::string(isa_name(strip_method(steps, tensor.geometry()).kernel.isa)));
  if (python || steps.staged) setup.note("strip", strip_pass_names(steps.strip_pass));
  const bool copies = steps.reading == Reading::copy || steps.reading == Reading::copy_pages;
  return {tensor, copies ? setup.kernel(Role::copy, copy_like(setup, tensor, steps)) : nullptr};
}

BufferMaker buffer_maker(CaseSetup& setup) {
  return [&setup](std::size_t bytes, std::optional<Dest> dest, const std::string& role) -> Destination& {
    return setup.destination(dest ? setup.measured().with(axis::dest, *dest) : setup.measured(), bytes, role);
  };
}

Workers workers_for(CaseSetup& setup, const PassPlan& plan) {
  Workers workers;
  if (plan.calls_join) workers.cpus = setup.cpus_for_library(setup.usable_threads());
  const std::size_t threads = plan.team_threads > 1 ? std::min(plan.team_threads, setup.usable_threads()) : 1;
  if (threads > 1) workers.team = &setup.team(threads);
  return workers;
}

std::shared_ptr<MeshReadback> make_mesh_readback(CaseSetup& setup, const Workload& workload,
                                                 const ReadSteps& steps, const PassPlan& plan,
                                                 RingSizes rings) {
  std::vector<MeshDevice> devices;
  KernelFunction copy = nullptr;
  for (std::size_t part = 0; part < workload.mesh.devices(); ++part) {
    Device& device = setup.soft_device(rings, part);
    const ReadSetup read = set_up_read(setup, device, workload, steps, part);
    devices.push_back({&device, &read.tensor});
    copy = read.copy;
  }
  return std::make_shared<MeshReadback>(devices, steps, copy, plan, buffer_maker(setup),
                                        workers_for(setup, plan));
}

std::size_t result_bytes(const std::vector<Pass>& passes) {
  std::size_t bytes = 0;
  for (const Pass& pass : passes) bytes += pass.result_bytes;
  return bytes;
}

std::vector<Stage> stages_of(const PassPlan& plan) {
  std::set stages{Stage::destination, Stage::generate, Stage::device, Stage::copy};
  for (const auto* passes : {&plan.each, &plan.joined}) {
    for (const Pass& pass : *passes) stages.insert(pass.stage);
  }
  return {stages.begin(), stages.end()};
}

void add_counters(StepRows& record, const Counters& counters, const DeviceInfo& device, bool simulated,
                  std::size_t batch) {
  if (counters.commands == 0) throw Failure(device.name + " counted no command");
  const auto add = [&](const char* name, auto total) { record.add(name, ratio_of(total, batch)); };
  add("commands", counters.commands);
  if (counters.command_bytes) add("command_bytes", *counters.command_bytes);
  add("doorbells", counters.doorbells);
  record.add("host_only", device.host_only && !simulated);
  record.add("simulated", simulated);
  if (counters.enqueue_seconds) add("enqueue_time(s)", *counters.enqueue_seconds);
  if (counters.device_seconds) add("device_time(s)", *counters.device_seconds);
  if (counters.fences) {
    add("induced_fences", counters.fences->count);
    add("induced_fence_time(s)", counters.fences->seconds);
  }
}

// For a Readback or a MeshReadback.
template <class Frame>
Operation operation_of(CaseSetup& setup, const std::shared_ptr<Frame>& frame, std::size_t least_verified) {
  return {.prepare = [frame, &resources = setup.resources()] { frame->prepare(resources.next_pattern()); },
          .run = [frame](Stopwatch& watch) { frame->run(watch); },
          .verify = [=] { return std::max(frame->verify(), least_verified); },
          .report =
              [frame, &device = setup.device_info()](StepRows& record) {
                const Counters counters = frame->collect();
                add_counters(record, counters, device, false, 1);
                if (counters.kernels) record.add("uses_compute_units", *counters.kernels > 0);
              },
          .release = [frame] { frame->release(); }};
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
  const PassPlan plan = plan_passes(workload, steps);
  const auto [tensor, copy] = set_up_read(setup, device, workload, steps);
  return std::make_shared<Readback>(device, tensor, std::move(steps), copy, plan, buffer_maker(setup),
                                    workers_for(setup, plan));
}

Operation readback_operation(CaseSetup& setup, const Workload& workload, ReadSteps steps, RingSizes rings) {
  const PassPlan plan = plan_passes(workload, steps);
  const std::size_t devices = workload.mesh.devices();
  setup.expect_memory(devices * (workload.geometry().padded_bytes + steps.landed_bytes) +
                      workload.mesh.distinct_parts() * result_bytes(plan.each) + result_bytes(plan.joined));
  Device& device = setup.device(rings);
  // Where the link's time counts, the padding has crossed it within that time, whatever the host then reads.
  const bool host_only = device.info().host_only;
  const std::size_t unused_bytes = host_only && !steps.pack_on_device ? workload.unused_page_bytes() : 0;
  const bool reads_all = (steps.reading == Reading::copy && unused_bytes == 0) || !host_only;
  const Traffic traffic{devices * (steps.moved_bytes + unused_bytes), workload.total_useful_bytes(),
                        !reads_all};
  // A narrower host type has fewer bytes than the values that they vouch for.
  const std::size_t least_verified = steps.to == HostType::bf16 ? traffic.useful_bytes : 0;
  const auto link = workload.total_link_rate(steps.direct);
  const bool runs_kernel = (steps.mode == Mode::gather || steps.pack_on_device) &&
                           (workload.scattered || workload.order == Order::dense);

  Operation operation =
      workload.on_mesh()
          ? operation_of(setup, make_mesh_readback(setup, workload, steps, plan, rings), least_verified)
          : operation_of(setup, make_readback(setup, device, workload, std::move(steps)), least_verified);
  operation.prepare = [prepare = operation.prepare, &device, timing = setup.timing()] {
    device.set_timing(timing);
    prepare();
  };
  operation.stages = stages_of(plan);
  operation.host_only = host_only;
  operation.traffic = traffic;
  operation.whole_readback = true;
  operation.in_python = plan.in_python;
  operation.unseen_launches = runs_kernel ? 1 : 0;
  operation.devices = devices;
  if (link) operation.link_rate = ratio_of(link->bytes_a_second, devices);
  return operation;
}

Operation transfer_operation(CaseSetup& setup, const Workload& workload, ReadSteps steps, RingSizes rings) {
  if (const auto caveat = setup.device_info().caveat(steps.extents))
    setup.resources().context().warn(*caveat);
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
  add_counters(record, counters, device.info(), simulated, batch);
  return counters;
}

void report_waits(StepRows& record, const PipelineTimes& times, std::size_t batch) {
  record.add("generate_time(s)", ratio_of(to_seconds(times.generate), batch));
  record.add("device_wait_time(s)", ratio_of(to_seconds(times.device_wait), batch));
  record.add("reader_wait_time(s)", ratio_of(to_seconds(times.reader_wait), batch));
}

}  // namespace readbench
