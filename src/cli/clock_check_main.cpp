// Holds our sampler against Google Benchmark's own loop and clock, on the operations that its loop can time.
// The two take turns, so that both see the same machine. It is not installed.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <functional>

#include "base/statistics.hpp"
#include "base/table.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "cli/output.hpp"
#include "cli/program.hpp"
#include "harness/calibration.hpp"
#include "harness/case_setup.hpp"
#include "harness/google_benchmark.hpp"
#include "harness/sampler.hpp"
#include "host/facts.hpp"

namespace readbench {
namespace {

constexpr int turns = 31;

struct TimeCollector : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    seconds.push_back(runs.front().real_accumulated_time / static_cast<double>(runs.front().iterations));
  }
  std::vector<double> seconds;
};

Exit check_clocks(const Arguments& /*arguments*/) {
  const GoogleBenchmark initialised({});
  Ranks alone;
  RunContext context({}, alone);
  const Case generate{&dispatch_generate()};
  const Case copy = Case{&hugepage_copy()}.with(axis::cache, Cache::warm);
  const std::vector cases{generate, generate.with(axis::mode, Mode::batched),
                          generate.with(axis::mode, Mode::gather), copy.with(axis::bytes, 4 * kib),
                          copy.with(axis::bytes, 256 * kib)};
  const ScopedAffinity pin({context.plan_for(generate).reader_cpus.front()});
  SharedResources resources(context, cases);
  Calibration calibration(std::nullopt);
  std::vector<Operation> operations;
  for (const auto& measured : cases) {
    CaseSetup setup(resources, measured, std::bind_front(&Calibration::pick, &calibration));
    operations.push_back(measured.benchmark->build(setup));
  }

  Clock clock;
  std::vector<double> ours;
  for (std::size_t i = 0; i < cases.size() * turns; ++i) {
    const auto turn = [&, i](benchmark::State& state) {
      Operation& operation = operations[i / turns];
      std::vector<double> seconds;
      const auto samples = Sampler({&operation, 1}, clock, 1).rounds(from_seconds(0.005), {}, alone);
      for (const auto& sample : samples.front()) seconds.push_back(sample.seconds);
      ours.push_back(median(seconds));
      operation.prepare();
      Stopwatch unused(clock);
      for ([[maybe_unused]] auto iteration : state) operation.run(unused);
      operation.verify();
    };
    benchmark::RegisterBenchmark(std::to_string(i).c_str(), turn)
        ->Iterations(i / turns == 3 ? 50000 : 2000)
        ->UseRealTime();
  }
  TimeCollector theirs;
  benchmark::RunSpecifiedBenchmarks(&theirs);

  std::vector<TableRow> rows{{"case", "sampler", "own loop", "ratio"}};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const double sampled = median(std::span(ours).subspan(i * turns, turns));
    const double looped = median(std::span(theirs.seconds).subspan(i * turns, turns));
    rows.push_back({cases[i].name(), format_seconds(sampled), format_seconds(looped),
                    fmt::format("{:.3f}", looped / sampled)});
  }
  print_result(host_facts().cpu_model + "\n" + format_table(rows, "lrrr"));
  return Exit::done;
}

}  // namespace
}  // namespace readbench

int main(int argc, char** argv) {
  const readbench::Command command{
      "clock-check", "Compares our sampler with Google Benchmark's own loop.", {}, readbench::check_clocks};
  return readbench::run_program({&command, 1}, argc, argv, true);
}
