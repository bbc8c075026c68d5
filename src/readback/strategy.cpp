#include "readback/strategy.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/units.hpp"
#include "tensor/read_plan.hpp"

namespace readbench {

std::optional<std::string> why_unsupported(const Workload& workload, Strategy strategy, Mode mode,
                                           const DeviceInfo& device) {
  if (!device.supports(mode)) return fmt::format("{} has no mode {}", device.name, mode_names(mode));
  if (workload.encoded() && strategy != Strategy::padded) {
    return fmt::format("{} would have to decode {}, whose elements share exponents; only padded can move it",
                       strategy_names(strategy), dtype_names(workload.dtype));
  }
  if (strategy != Strategy::pitched) return {};
  if (!device.real) return device.name + " has no 2D copies, like the hardware that it stands for";
  if (mode == Mode::gather || mode == Mode::batch_api)
    return "a 2D copy cannot be part of a " + mode_names(mode);
  const Geometry geometry = workload.geometry();
  if (geometry.packed() || pitched_extents(geometry)) return {};
  return fmt::format("this tensor would take more than {} 2D copies", format_count(max_cores));
}

ReadSteps steps_for(const Workload& workload, Strategy strategy, Mode mode, const DeviceInfo& device) {
  if (const auto reason = why_unsupported(workload, strategy, mode, device)) throw Unavailable(*reason);
  const Geometry geometry = workload.geometry();
  ReadSteps steps{.extents = shard_extents(workload),
                  .mode = mode,
                  .reading = device.real ? Reading::none : Reading::copy};

  // With nothing to strip, every strategy is the plain copy.
  switch (geometry.packed() ? Strategy::padded : strategy) {
    case Strategy::padded: steps.keeps_padding = true; break;
    case Strategy::strip_after:
      steps.staged = geometry.layout.tiled || device.real;
      if (!steps.staged) steps.reading = Reading::copy_pages;
      break;
    case Strategy::strip_fused: steps.reading = Reading::strip; break;
    case Strategy::pitched: steps.extents = *pitched_extents(geometry); break;
    case Strategy::device_packed:
      steps.pack_on_device = true;
      steps.extents = even_extents(geometry.packed_bytes, steps.extents.size());
      break;
  }
  for (const auto& extent : steps.extents) steps.moved_bytes += extent.bytes();
  steps.output_bytes = steps.keeps_padding ? geometry.padded_bytes : geometry.packed_bytes;
  return steps;
}

}  // namespace readbench
