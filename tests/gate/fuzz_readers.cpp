// The libFuzzer target for every reader. Any bytes must give finite figures or a UsageError.
// readers_test.cpp also feeds it seeded damage.
#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "base/error.hpp"
#include "gate/check.hpp"
#include "gate/compare.hpp"
#include "gate/trend.hpp"
#include "inspect/every_output.hpp"
#include "results/formats.hpp"
#include "results/upstream_export.hpp"

namespace readbench {
namespace {

template <class Action>
bool is_refused(Action action) {
  try {
    action();
    return false;
  } catch (const UsageError&) {
    return true;
  }
}

void use_figures(const Run& run) {
  for (const auto& record : run.records) {
    for (const auto& measurement : record.measurements) {
      if (!std::isfinite(measurement.value)) throw std::logic_error("a value is not finite");
    }
  }
  is_refused([&] { complete_run_json(run, {{"RUNNER_NAME", "host"}}); });
  is_refused([&] { check_run(run, parse_targets(decode_input("first", first_targets_csv(run)))); });
  is_refused([&] {
    const auto comparison = compare_runs(run, run);
    if (comparison.count(Change::slower) + comparison.count(Change::faster) > 0) {
      throw std::logic_error("a run differs from itself");
    }
  });
  TrendFinder finder({});
  finder.add(run);
  if (finder.result().failed()) throw std::logic_error("one run shows a trend");
}

void check_against(const Input& targets) {
  static const Run run{.records = {{.step = "hugepage/copy/a", .measurements = {{"time(s)", 1}}},
                                   {.step = "hugepage/copy/b", .measurements = {{"time(s)", 0}}}}};
  check_run(run, parse_targets(targets));
}

// One reader for each input, by a word that it needs. The others would only refuse it, and under the
// sanitizers a refusal costs more than a parse.
void read_as_its_kind(std::string_view bytes) {
  const auto holds = [&](std::string_view word) { return bytes.find(word) != std::string_view::npos; };
  if (bytes.starts_with("\x1F\x8B") || bytes.starts_with("SQLite") || bytes.starts_with('[') ||
      holds("traceEvents"))
    return inspect::read_trace_bytes(bytes);
  const auto input = decode_input("input", std::string(bytes));
  if (holds("max")) return check_against(input);
  Run run;
  if (bytes.starts_with('{')) {
    parse_benchmark_json(input, run);
  } else if (holds("run_type")) {
    parse_run_csv(input, run);
  } else {
    parse_measurement_csv(input, run);
  }
  use_figures(run);
}

}  // namespace
}  // namespace readbench

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  readbench::is_refused([&] { readbench::read_as_its_kind({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
