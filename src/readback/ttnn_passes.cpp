#include "readback/ttnn_passes.hpp"

#include <chrono>
#include <cstring>
#include <ctime>
#include <utility>

#include "base/units.hpp"
#include "readback/mesh_join.hpp"
#include "readback/plain_conversion.hpp"
#include "readback/ttnn_loops.hpp"

namespace readbench {
namespace {

// Block floats are unpacked to float32, whole tiles are untilized, and only then is the padding dropped. Each
// step fills a std::vector of its own. Returns the size of the last.
std::size_t add_decoding(std::vector<Pass>& passes, const Workload& workload) {
  Geometry tiles = workload.geometry();
  if (workload.encoded()) {
    const Geometry blocks = std::exchange(tiles, converted_geometry(tiles, HostType::f32));
    passes.push_back({Stage::convert, tiles.padded_bytes, Dest::vector,
                      [blocks, bits = element_bits(workload.dtype)](PassRun& run) {
                        unpack_as_ttnn(run.to, run.from[0], bits, blocks);
                      }});
  }
  const std::size_t untilized_bytes = tiles.height * tiled_row_bytes(tiles);
  passes.push_back({Stage::strip, untilized_bytes, Dest::vector,
                    [tiles](PassRun& run) { untilize_as_ttnn(run.to, run.from[0], tiles); }});
  if (untilized_bytes != tiles.packed_bytes) {
    passes.push_back({Stage::strip, tiles.packed_bytes, Dest::vector,
                      [tiles](PassRun& run) { unpad_as_ttnn(run.to, run.from[0], tiles); }});
  }
  return tiles.packed_bytes;
}

Nanoseconds own_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

// Along one dimension the composer copies whole runs. Along two it assigns each element through a view, which
// takes seconds for a video. That time does not depend on the memory, so a sample of it is scaled up.
Pass composer(const Workload& workload, std::size_t part_bytes) {
  constexpr std::size_t sample_elements = std::size_t{1} << 18;
  const MeshParts parts(workload, part_bytes);
  Pass pass = join_by_runs(parts, Dest::vector);
  const auto [down, across] = workload.mesh.dims;
  if (!down || !across || down == across) return pass;
  const std::size_t elements = pass.result_bytes / parts.element_bytes();
  pass.run = [parts, elements, by_runs = pass.run](PassRun& run) {
    if (elements <= sample_elements) return assign_as_ttnn(run.to, run.from, parts, elements);
    by_runs(run);
    // Unlike the clock on the wall, this one does not scale up another process's turn.
    const auto start = own_cpu_time();
    assign_as_ttnn(run.to, run.from, parts, sample_elements);
    run.scaled_time = from_seconds(to_seconds(own_cpu_time() - start) * ratio_of(elements, sample_elements));
  };
  return pass;
}

// Tensor.to(dtype), which shares the elements among torch's threads.
Pass torch_conversion(std::size_t elements, Dtype from, HostType to) {
  const std::size_t from_size = to == HostType::f32 ? 2 : 4;
  const std::size_t to_size = to == HostType::f32 ? 4 : 2;
  const auto convert = [=](PassRun& run) {
    const std::size_t pieces = run.workers.team != nullptr ? run.workers.team->size() : 1;
    run.workers.share(pieces, [&](std::size_t piece) {
      const std::size_t first = elements * piece / pieces;
      const std::size_t count = elements * (piece + 1) / pieces - first;
      const auto values = run.from[0].subspan(first * from_size, count * from_size);
      if (is_block_float(from)) return narrow_values(run.to + first * to_size, values);
      convert_values(run.to + first * to_size, to, values);
    });
  };
  return {Stage::convert, elements * to_size, Dest::malloc, convert};
}

}  // namespace

PassPlan ttnn_passes(const Workload& workload, const ReadSteps& steps) {
  PassPlan plan{.in_python = true};
  std::size_t bytes = steps.landed_bytes;
  if (steps.staged) {
    bytes = add_decoding(plan.each, workload);
  } else if (!steps.joins) {
    // The torch tensor must own its memory, so even plain rows are copied.
    plan.each.push_back({Stage::strip, bytes, Dest::malloc,
                         [bytes](PassRun& run) { std::memcpy(run.to, run.from[0].data(), bytes); }});
  }
  if (steps.joins) plan.joined.push_back(composer(workload, bytes));
  if (steps.converts() && (!workload.encoded() || steps.to != HostType::f32)) {
    constexpr std::size_t least_elements_a_thread = 32768;
    const std::size_t elements = workload.mesh.distinct_parts() * bytes / (steps.to == HostType::f32 ? 2 : 4);
    plan.team_threads = divide_up(elements, least_elements_a_thread);
    (steps.joins ? plan.joined : plan.each).push_back(torch_conversion(elements, workload.dtype, steps.to));
  }
  return plan;
}

}  // namespace readbench
