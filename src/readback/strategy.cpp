#include "readback/strategy.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/units.hpp"
#include "scenario/read_plan.hpp"

namespace readbench {
namespace {

std::optional<std::string> why_not_this_type(Dtype dtype, Strategy strategy, HostType to) {
  if (auto reason = why_not_converted(dtype, to)) return reason;
  const bool converts = conversion_of(dtype, to) == ConversionNeed::needed;
  if (strategy == Strategy::padded && converts)
    return "padded delivers what the device sent, so it cannot deliver " + host_type_names(to);
  if (strategy == Strategy::padded || !is_block_float(dtype)) return {};
  const bool on_host = strategy != Strategy::pitched && strategy != Strategy::device_packed;
  if (converts && on_host) return {};
  return fmt::format("{} would have to decode {}, whose elements share exponents; {}",
                     strategy_names(strategy), dtype_names(dtype),
                     on_host ? "without --to, only padded can move it" : "only the host can");
}

std::optional<std::string> why_not_pitched(const Workload& workload, Mode mode, const DeviceInfo& device) {
  if (!device.copies_2d) return device.name + " has no 2D copies, like the hardware that it stands for";
  if (!takes_2d_extents(mode)) return "a 2D copy cannot be part of a " + mode_names(mode);
  if (pitched_extents(workload.geometry())) return {};
  return fmt::format("this tensor would take more than {} 2D copies", format_count(max_cores));
}

std::optional<std::string> why_not_direct(const Workload& workload, const DeviceInfo& device) {
  if (device.writes_to_target) return device.name + " always writes to the buffer itself; see --host-memory";
  // A GPU writes any buffer straight into pinned memory, and `soft` can give the host's share of that.
  if (workload.order == Order::dense || workload.scattered) return {};
  if (!workload.card) return "only a card reads straight into pinned memory; give --card";
  if (workload.sharded()) return "only an interleaved buffer can be read straight into pinned memory";
  const Geometry geometry = workload.geometry();
  if (geometry.page_stride == geometry.page_bytes) return {};
  return fmt::format("pages of {} are padded to {}, so they cannot be read straight into pinned memory",
                     format_size(geometry.page_bytes), format_size(geometry.page_stride));
}

std::optional<std::string> why_not_ttnn(const Workload& workload, StripPass pass, const DeviceInfo& device) {
  if (!workload.on_mesh() && !is_ttnn_call(pass)) return {};
  const std::string what = workload.on_mesh() ? "a mesh" : "--strip " + strip_pass_names(pass);
  if (device.writes_to_target)
    return what + " belongs to Tenstorrent's cards, for which --device soft stands";
  if (workload.order != Order::dense && !workload.scattered) return {};
  return what + " needs a ttnn tensor; give --layout tile or row";
}

// Changes the plain copy of every extent into the strategy's steps.
void follow_strategy(ReadSteps& steps, Strategy strategy, const Workload& workload,
                     const DeviceInfo& device) {
  const Geometry geometry = workload.geometry();
  steps.keeps_padding = strategy == Strategy::padded || workload.arrives_packed();
  if (strategy == Strategy::padded || strategy == Strategy::strip_after) {
    if (workload.copied_by_page()) steps.copy_page_bytes = geometry.page_stride;
  }
  switch (strategy) {
    case Strategy::padded: break;
    case Strategy::strip_after:
      if (steps.keeps_padding) break;
      steps.staged = geometry.layout.tiled || device.writes_to_target;
      if (!steps.staged) steps.reading = Reading::copy_pages;
      break;
    case Strategy::strip_fused:
      if (!steps.keeps_padding) steps.reading = Reading::strip;
      if (steps.converts()) steps.reading = Reading::decode;
      break;
    case Strategy::pitched:
      if (workload.scattered) break;
      steps.extents = *pitched_extents(geometry);
      steps.keeps_padding = geometry.packed();
      break;
    case Strategy::device_packed:
      if (geometry.packed()) break;
      // A card's cores each pack their own shard. A GPU's kernel packs into one buffer, which takes one copy.
      steps.extents = even_extents(geometry.packed_bytes, device.host_only ? steps.extents.size() : 1);
      steps.pack_on_device = true;
      steps.keeps_padding = false;
      break;
    case Strategy::direct:
      steps.direct = true;
      steps.reading = Reading::none;
      steps.staged = !steps.keeps_padding;
      break;
  }
}

}  // namespace

std::optional<std::string> why_unsupported(const Workload& workload, Strategy strategy, Mode mode,
                                           const DeviceInfo& device, HostType to, StripPass strip_pass) {
  if (!device.supports(mode)) return fmt::format("{} has no mode {}", device.name, mode_names(mode));
  if (auto reason = why_not_this_type(workload.dtype, strategy, to)) return reason;
  if (auto reason = why_not_ttnn(workload, strip_pass, device)) return reason;
  if (strategy == Strategy::pitched) return why_not_pitched(workload, mode, device);
  if (strategy == Strategy::direct) return why_not_direct(workload, device);
  return {};
}

ReadSteps steps_for(const Workload& workload, Strategy strategy, Mode mode, const DeviceInfo& device,
                    HostType to, StripPass strip_pass) {
  if (const auto reason = why_unsupported(workload, strategy, mode, device, to, strip_pass))
    throw Unavailable(*reason);
  const Geometry geometry = workload.geometry();
  const bool leaves_passes = strategy != Strategy::padded && strategy != Strategy::strip_fused;
  ReadSteps steps{
      .extents = shard_extents(workload),
      .mode = mode,
      .reading = device.writes_to_target ? Reading::none : Reading::copy,
      .skips_gaps = workload.moved_bytes() != geometry.padded_bytes,
      .strip_pass = leaves_passes ? strip_pass : StripPass::library,
      .to = conversion_of(workload.dtype, to) == ConversionNeed::needed ? to : HostType::unchanged,
      .joins = strategy != Strategy::padded && workload.mesh.distinct_parts() > 1};
  follow_strategy(steps, strategy, workload, device);
  for (const auto& extent : steps.extents) steps.moved_bytes += extent.bytes();
  steps.output_bytes = steps.keeps_padding ? steps.moved_bytes : geometry.packed_bytes;
  steps.landed_bytes = steps.staged ? steps.moved_bytes : steps.output_bytes;
  if (steps.converts()) steps.output_bytes = converted_geometry(geometry, to).packed_bytes;
  if (steps.reading == Reading::decode) steps.landed_bytes = steps.output_bytes;
  return steps;
}

}  // namespace readbench
