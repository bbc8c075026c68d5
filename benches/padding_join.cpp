// How fast is readbench::join on a mesh's cold parts? The baseline is memcpy of the output's bytes.
#include <cstring>
#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "benches/library_calls.hpp"
#include "harness/case_setup.hpp"
#include "readback/conversion_check.hpp"
#include "readback/mesh_join.hpp"

namespace readbench {
namespace {

bool converts_parts(const Case& measured) {
  return conversion_of(measured[axis::workload].dtype, measured[axis::to]) == ConversionNeed::needed;
}

// The parts as they lie in a ring, and the check of what is made of them.
class ColdParts {
 public:
  ColdParts(CaseSetup& setup, std::size_t host_bytes)
      : places_(setup[axis::workload], host_bytes),
        to_(converts_parts(setup.measured()) ? setup[axis::to] : HostType::unchanged) {
    const Workload workload = setup[axis::workload];
    const std::size_t size = workload.geometry().padded_bytes;
    const std::size_t stride = round_up(size, base_page_bytes());
    const auto all = setup.source(places_.count() * stride);
    for (std::size_t part = 0; part < places_.count(); ++part) {
      tensors_.push_back(&setup.tensor(workload, part));
      memory_.push_back(all.subspan(part * stride, size));
    }
    bytes_.assign(memory_.begin(), memory_.end());
  }

  [[nodiscard]] PassInputs bytes() const { return bytes_; }

  void renew(Pattern pattern) const {
    for (std::size_t part = 0; part < tensors_.size(); ++part, pattern = pattern.next()) {
      tensors_[part]->renew(pattern);
      copy_to_dram(memory_[part].data(), tensors_[part]->image());
    }
    drain_stores();
  }

  [[nodiscard]] std::size_t check(const std::byte* joined) const {
    std::vector<std::byte> values(places_.part_bytes());
    std::size_t checked = 0;
    for (std::size_t part = 0; part < tensors_.size(); ++part) {
      places_.extract(values, part, joined);
      checked += check_values(values, to_, *tensors_[part]);
    }
    return checked;
  }

 private:
  MeshParts places_;
  HostType to_;
  std::vector<DeviceImage*> tensors_;
  std::vector<std::span<std::byte>> memory_;
  std::vector<std::span<const std::byte>> bytes_;
};

Operation join_call(CaseSetup& setup, std::size_t host_bytes, Destination& to) {
  const Workload workload = setup[axis::workload];
  const auto parts = std::make_shared<ColdParts>(setup, host_bytes);
  const LibraryJoin call(workload, true, setup[axis::to]);
  const auto cpus = setup.cpus_for_library(setup[axis::threads]);
  const auto used = std::make_shared<std::size_t>();
  return {.prepare = [parts, &resources = setup.resources()] { parts->renew(resources.next_pattern()); },
          .run =
              [=, &to](Stopwatch& watch) {
                const ScopedAffinity unpinned(cpus);
                watch.lap(Stage::device);
                std::byte* const start = to.acquire().data();
                watch.lap(Stage::destination);
                time_call(watch, Stage::join, "join",
                          [&] { *used = call.run(start, parts->bytes(), cpus.size()); });
              },
          .verify = [parts, &to] { return parts->check(to.delivered().data()); },
          .report = [used](StepRows& record) { record.add("join_threads", *used); },
          .traffic = Traffic{parts->bytes().size() * parts->bytes().front().size(), to.spec().bytes}};
}

Operation copy_of_output(CaseSetup& setup, Destination& to) {
  const auto from = setup.source(to.spec().bytes);
  const auto pattern = std::make_shared<Pattern>();
  return {.prepare = [=, &resources =
                             setup.resources()] { (*pattern = resources.next_pattern()).fill_cold(from); },
          .run =
              [=, &to](Stopwatch& watch) {
                std::byte* const start = to.acquire().data();
                watch.lap(Stage::destination);
                time_call(watch, Stage::join, "join", [&] { std::memcpy(start, from.data(), from.size()); });
              },
          .verify = [=, &to] { return pattern->check(to.delivered()); },
          .traffic = Traffic{from.size(), from.size()}};
}

Operation build_join(CaseSetup& setup) {
  const Workload workload = setup[axis::workload];
  const Geometry geometry = workload.geometry();
  const std::size_t host_bytes =
      (converts_parts(setup.measured()) ? converted_geometry(geometry, setup[axis::to]) : geometry)
          .packed_bytes;
  const std::size_t parts = workload.mesh.distinct_parts();
  setup.expect_memory(parts * (2 * geometry.padded_bytes + host_bytes));
  auto& to = setup.destination(parts * host_bytes);
  Operation operation =
      setup[axis::call] == Call::library ? join_call(setup, host_bytes, to) : copy_of_output(setup, to);
  operation.prepare = [prepare = operation.prepare, &to] {
    prepare();
    to.prepare(true);
  };
  operation.release = [&to] { to.release(); };
  operation.stages = {Stage::destination, Stage::join};
  return operation;
}

std::optional<std::string> why_no_join(const Case& measured, const DeviceInfo& /*device*/) {
  const Workload workload = measured[axis::workload];
  if (!workload.on_mesh()) return "there is nothing to join; give --mesh, or see padding/decode";
  if (measured[axis::call] == Call::memcpy && measured[axis::threads] > 1) return "memcpy has one thread";
  if (workload.encoded() && measured[axis::to] == HostType::unchanged)
    return "block floats are joined as f32 or bf16";
  return why_not_converted(workload.dtype, measured[axis::to]);
}

}  // namespace

const Benchmark& padding_join() {
  static const Benchmark benchmark{
      .name = "padding/join",
      .axes = {axis::workload.over({"llm-logits-1x8",
                                    "1x1x32x16032-bfloat8_b-tile-a32-interleaved-8x8-m1x8-along_none_3",
                                    "video-4x8"}),
               axis::to.over({"unchanged", "f32"}), both_calls(), axis::threads.over({"1", "2"}),
               axis::pages.optional(), axis::dest.optional()},
      .build = build_join,
      .why_not = why_no_join};
  return benchmark;
}

}  // namespace readbench
