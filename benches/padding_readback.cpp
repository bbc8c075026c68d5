#include "benches/catalogue.hpp"
#include "benches/device_steps.hpp"

namespace readbench {
namespace {

Operation build_padding(CaseSetup& setup) {
  const Workload workload = setup[axis::workload];
  Operation operation =
      transfer_operation(setup, workload,
                         steps_for(workload, setup[axis::strategy], setup[axis::mode], setup.device_info(),
                                   setup[axis::to], setup[axis::strip]),
                         RingSizes::for_workload(workload));
  operation.waits_for_device = true;
  return operation;
}

std::optional<std::string> why_not_padding(const Case& measured, const DeviceInfo& device) {
  const Workload workload = measured[axis::workload];
  const Strategy strategy = measured[axis::strategy];
  if (auto reason = why_unsupported(workload, strategy, measured[axis::mode], device, measured[axis::to],
                                    measured[axis::strip]))
    return reason;
  // The device would take a fresh buffer's page faults, outside the host's time.
  if (strategy == Strategy::direct && !is_reused(measured[axis::dest]))
    return "memory is pinned once, so a direct read needs a reused destination";
  return why_not_this_way(measured, workload, device);
}

}  // namespace

const Benchmark& padding_readback() {
  static const Benchmark benchmark{
      .name = "padding/readback",
      .axes = with_device_axes(
          {axis::workload.over({"unet-shallow", "llm-logits", "classifier", "kv-cache"}),
           axis::strategy.over({"padded", "strip-after", "strip-fused", "pitched", "device-packed"}),
           axis::mode, axis::kernel, axis::dest.over({"reused", "zeroed"}), axis::to.optional(),
           axis::strip.optional(), axis::host_memory.optional(), axis::direction.optional()}),
      .build = build_padding,
      .why_not = why_not_padding};
  return benchmark;
}

}  // namespace readbench
