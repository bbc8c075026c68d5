// How fast can the host put scattered blocks side by side? The baseline is one memcpy for each.
#include <algorithm>
#include <cstring>
#include <memory>
#include <random>
#include <vector>

#include "benches/catalogue.hpp"
#include "benches/library_calls.hpp"
#include "harness/case_setup.hpp"
#include "readbench/copy.hpp"

namespace readbench {
namespace {

// NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): every run and both calls get the same order.
std::vector<std::byte*> scatter(std::span<std::byte> source, std::size_t block_bytes,
                                std::mt19937_64 random = {}) {
  std::vector<std::byte*> blocks;
  for (std::size_t at = 0; at < source.size(); at += block_bytes) blocks.push_back(&source[at]);
  std::ranges::shuffle(blocks, random);
  return blocks;
}

Operation build_gather(CaseSetup& setup) {
  const Workload workload = setup[axis::workload];
  const std::size_t bytes = workload.useful_bytes();
  const std::size_t block_bytes = workload.shape[1];
  setup.expect_memory(2 * bytes);
  const auto source = setup.source(bytes);
  auto& to = setup.destination(bytes);
  const auto blocks = scatter(source, block_bytes);
  const auto pattern = std::make_shared<Pattern>();

  const auto gather_into = [=, call = setup[axis::call],
                            from = std::vector<const void*>(blocks.begin(), blocks.end())](std::byte* start) {
    if (call == Call::library) return gather(start, from.data(), from.size(), block_bytes);
    for (std::size_t index = 0; index < from.size(); ++index)
      std::memcpy(start + index * block_bytes, from[index], block_bytes);
  };
  return {.prepare =
              [=, &to, &resources = setup.resources()] {
                *pattern = resources.next_pattern();
                to.prepare(true);
                for (std::size_t index = 0; index < blocks.size(); ++index)
                  pattern->fill({blocks[index], block_bytes}, index * block_bytes);
                flush_caches(source);
              },
          .run =
              [=, &to](Stopwatch& watch) {
                std::byte* const start = to.acquire().data();
                watch.lap(Stage::destination);
                time_call(watch, Stage::copy, "copy", [&] { gather_into(start); });
              },
          .verify = [=, &to] { return pattern->check(to.delivered()); },
          .release = [&to] { to.release(); },
          .stages = {Stage::destination, Stage::copy},
          .traffic = Traffic{bytes, bytes}};
}

}  // namespace

const Benchmark& hugepage_gather() {
  static const Benchmark benchmark{
      .name = "hugepage/gather",
      .axes = {axis::workload.over({"blocks-4096x4096", "blocks-1024x16384", "blocks-256x65536"}),
               both_calls(), axis::pages.optional(), axis::dest.optional()},
      .build = build_gather,
      .why_not = [](const Case& measured, const DeviceInfo&) -> std::optional<std::string> {
        if (measured[axis::workload].scattered) return {};
        return "only scattered blocks can be gathered; give --blocks and --block-bytes";
      }};
  return benchmark;
}

}  // namespace readbench
