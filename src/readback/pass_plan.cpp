#include "readback/pass_plan.hpp"

#include <algorithm>
#include <utility>

#include "readback/mesh_join.hpp"
#include "readback/plain_conversion.hpp"
#include "readback/plain_strip.hpp"
#include "readback/ttnn_passes.hpp"

namespace readbench {
namespace {

// A C++ program strips and converts each part, and then puts the parts side by side.
PassPlan own_passes(const Workload& workload, const ReadSteps& steps) {
  const Geometry geometry = workload.geometry();
  const HostType to = steps.to;
  PassPlan plan;
  const auto add = [&](Stage stage, std::size_t bytes, std::function<void(PassRun&)> run) {
    plan.each.push_back({stage, bytes, {}, std::move(run)});
  };
  if (steps.staged && workload.encoded()) {
    // An element has no place of its own until its tile is unpacked.
    const Geometry tiles = converted_geometry(geometry, to);
    add(Stage::convert, tiles.padded_bytes, [=, dtype = workload.dtype](PassRun& run) {
      unpack_tiles(run.to, to, run.from[0], dtype, geometry);
    });
    add(Stage::strip, tiles.packed_bytes, [=, method = strip_method(steps, tiles)](PassRun& run) {
      strip_chunk(run.to, run.from[0], 0, tiles, method);
    });
  } else {
    if (steps.staged) {
      add(Stage::strip, geometry.packed_bytes, [=, method = strip_method(steps, geometry)](PassRun& run) {
        steps.for_each_run(0, run.from[0], [&](std::size_t at, std::span<const std::byte> bytes) {
          strip_chunk(run.to, bytes, at, geometry, method);
        });
      });
    }
    if (steps.converts() && steps.reading != Reading::decode)
      add(Stage::convert, steps.output_bytes, [=](PassRun& run) { convert_values(run.to, to, run.from[0]); });
  }
  if (steps.joins) plan.joined.push_back(join_by_runs(MeshParts(workload, steps.output_bytes), {}));
  return plan;
}

// Below these sizes of a part, readbench.to_torch calls ttnn's. They are those of python/readbench/_ttnn.py.
bool is_left_to_ttnn(const Workload& workload, const ReadSteps& steps) {
  const Geometry g = workload.geometry();
  const std::size_t elements = steps.staged ? g.height * round_up(g.layout.columns, g.page_columns)
                                            : g.packed_bytes / g.layout.element_bytes;
  const auto is_under = [&](int log2) { return elements < std::size_t{1} << log2; };
  if (steps.joins) return is_under(12);
  if (steps.staged) return is_under(workload.encoded() ? 13 : 16);
  return is_under(steps.converts() ? 18 : 22);
}

PassPlan to_torch_passes(const Workload& workload, const ReadSteps& steps) {
  PassPlan plan{.in_python = true, .calls_join = true};
  (steps.joins ? plan.joined : plan.each).push_back(join_by_library(workload, steps));
  return plan;
}

PassPlan passes_of(const Workload& workload, const ReadSteps& steps) {
  if (!is_ttnn_call(steps.strip_pass)) return own_passes(workload, steps);
  if (steps.strip_pass == StripPass::ttnn || is_left_to_ttnn(workload, steps))
    return ttnn_passes(workload, steps);
  return to_torch_passes(workload, steps);
}

}  // namespace

PassPlan plan_passes(const Workload& workload, const ReadSteps& steps) {
  PassPlan plan = passes_of(workload, steps);
  // tt-metal has a reader thread for each device.
  plan.team_threads = std::max(plan.team_threads, workload.mesh.devices());
  return plan;
}

StripMethod strip_method(const ReadSteps& steps, const Geometry& geometry) {
  return steps.staged && steps.strip_pass == StripPass::plain ? plain_strip() : strip_rule(geometry);
}

}  // namespace readbench
