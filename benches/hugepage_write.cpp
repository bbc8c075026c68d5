#include "benches/catalogue.hpp"
#include "benches/slices.hpp"

namespace readbench {
namespace {

Operation build_write(Trial& trial) {
  const Slices slices(trial);
  const auto to = trial.source(trial[axis::bytes]);
  const auto write = trial.kernel(Role::write, trial.measured());
  const auto value = std::make_shared<std::byte>();
  const bool cold = trial[axis::cache] == Cache::cold;

  return {.prepare =
              [=, &bench = trial.bench()] {
                *value = bench.next_pattern().marker();
                if (cold) flush_caches(to);
              },
          .run =
              [=](Stopwatch& watch) {
                slices.run(watch, "write", [&](std::size_t thread) {
                  const Extent& slice = slices.all()[thread];
                  write(&to[slice.offset], value.get(), slice.row_bytes);
                });
              },
          .verify = [=] { return check_filled(to, *value); },
          .report = [=](Record& record) { slices.report(record); },
          .stages = slices.stages(),
          .repeatable = !cold,
          .traffic = Traffic{to.size(), to.size()}};
}

}  // namespace

const Benchmark& hugepage_write() {
  static const Benchmark benchmark{.name = "hugepage/write",
                                   .question = "How fast can the host write to memory, loading nothing?",
                                   .axes = one_way_axes(),
                                   .build = build_write};
  return benchmark;
}

}  // namespace readbench
