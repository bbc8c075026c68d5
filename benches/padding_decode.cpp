// How fast is readbench::decode on a cold tensor? The baseline is memcpy of the output's bytes.
#include <algorithm>
#include <cstring>
#include <memory>

#include "benches/catalogue.hpp"
#include "benches/library_calls.hpp"
#include "convert/conversion.hpp"
#include "harness/case_setup.hpp"
#include "readback/conversion_check.hpp"

namespace readbench {
namespace {

Operation build_decode(CaseSetup& setup) {
  const Workload workload = setup[axis::workload];
  const HostType type = setup[axis::to];
  const auto conversion = plan_decode(workload.geometry().layout, workload.dtype, type);
  const bool library = setup[axis::call] == Call::library;
  const std::size_t host_size = host_bytes(workload.geometry().layout, conversion->host);
  const std::size_t source_size = library ? workload.geometry().padded_bytes : host_size;
  setup.expect_memory(2 * source_size + host_size);
  const auto from = setup.source(source_size);
  auto& to = setup.destination(host_size);
  DeviceImage* const tensor = library ? &setup.tensor(workload) : nullptr;
  const auto pattern = std::make_shared<Pattern>();
  if (library) setup.note("convert_kernel", std::string(isa_name(conversion->kernels->isa)));

  return {.prepare =
              [=, &to, &resources = setup.resources()] {
                *pattern = resources.next_pattern();
                to.prepare(true);
                if (!library) return pattern->fill_cold(from);
                tensor->renew(*pattern);
                copy_to_dram(from.data(), tensor->image());
                drain_stores();
              },
          .run =
              [=, &to](Stopwatch& watch) {
                std::byte* const start = to.acquire().data();
                watch.lap(Stage::destination);
                time_call(watch, Stage::convert, "convert", [&] {
                  if (library) return decode_chunk(start, from, 0, *conversion);
                  std::memcpy(start, from.data(), from.size());
                });
              },
          .verify =
              [=, &to] {
                return library ? check_converted(to.delivered(), type, *tensor)
                               : pattern->check(to.delivered());
              },
          .release = [&to] { to.release(); },
          .stages = {Stage::destination, Stage::convert},
          .traffic = Traffic{source_size, host_size}};
}

std::optional<std::string> why_no_decode(const Case& measured, const DeviceInfo& /*device*/) {
  const Dtype dtype = measured[axis::workload].dtype;
  if (conversion_of(dtype, measured[axis::to]) != ConversionNeed::none)
    return why_not_converted(dtype, measured[axis::to]);
  return "the tensor has that type already; padding/readback measures its strip";
}

}  // namespace

const Benchmark& padding_decode() {
  static const Benchmark benchmark{
      .name = "padding/decode",
      .axes = {axis::workload.over({"4096x4096-bf16-tile-a32-interleaved-8x8",
                                    "4096x4096-bfloat8_b-tile-a32-interleaved-8x8",
                                    "32x128256-bfloat8_b-tile-a32-interleaved-8x8",
                                    "4096x4096-bfloat4_b-tile-a32-interleaved-8x8"}),
               axis::to.over({"f32", "bf16"}), both_calls(), axis::pages.optional(), axis::dest.optional()},
      .build = build_decode,
      .why_not = why_no_decode};
  return benchmark;
}

}  // namespace readbench
