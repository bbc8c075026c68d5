#include <fmt/format.h>

#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/measuring_run.hpp"
#include "cli/output.hpp"
#include "cli/run_flags.hpp"
#include "cli/version.hpp"
#include "harness/case_runner.hpp"
#include "harness/case_selection.hpp"
#include "host/facts.hpp"

namespace readbench {
namespace {

std::vector<std::string> benchmark_flags(const Arguments& arguments) {
  auto flags = arguments.benchmark_flags;
  if (const auto count =
          arguments.get("--repetitions", [](const auto& text) { return parse_count(text, 1, 100000); })) {
    flags.push_back(fmt::format("--benchmark_repetitions={}", *count));
  }
  if (arguments.has("--json")) flags.emplace_back("--benchmark_format=json");
  return flags;
}

Nanoseconds case_time(const Arguments& arguments, const GoogleBenchmark& library) {
  constexpr double standard_seconds = 0.4;
  Arguments theirs;
  const auto name = library.flag("min_time") ? library.spelling("min_time") : "";
  if (const auto value = library.flag("min_time")) theirs.values[name] = {*value};
  const double seconds = theirs.get(name, parse_seconds).value_or(standard_seconds);
  return from_seconds(arguments.get("--case-time", parse_seconds).value_or(seconds));
}

void describe_run(const RunLog& log) {
  GoogleBenchmark::add_context("readbench_version", fmt::format("{} ({})", version, commit));
  GoogleBenchmark::add_context("cpu_model", host_facts().cpu_model);
  for (const std::string file : {"run", "measurement"})
    GoogleBenchmark::add_context(file + "_csv", log.paths()[file]);
}

void note_left_out(const Selection& selection) {
  std::map<std::string, std::size_t> cases_by_reason;
  for (const auto& [name, reason] : selection.unsupported) ++cases_by_reason[reason];
  for (const auto& [reason, cases] : cases_by_reason)
    log_note(fmt::format("left out {}: {}", counted(cases, "case"), reason));
}

void note_outcome(const RunLog& log, const Selection& selection) {
  note_left_out(selection);
  log_note(fmt::format("measured on {}; the rows are in {}", host_facts().cpu_model,
                       log.paths()["measurement"].get<std::string>()));
}

Exit measure_selection(MeasuringRun& measuring, const GoogleBenchmark& library, RunFlags& flags,
                       const Selection& selection, const std::vector<std::string>& names,
                       Nanoseconds budget) {
  const auto file = library.output_file();
  if (file) measuring.add_output(library.spelling("out"), *file);
  RunLog& log = measuring.log();
  CaseRunner runner(measuring.context(), log, selection.cases, budget,
                    {std::bind_front(&RunFlags::note_use, &flags), log_error});
  if (!measuring.context().ranks().leads()) {
    runner.follow();
    return Exit::done;
  }
  if (file) require_writable(*file);
  for (const auto& [name, reason] : selection.unsupported) log.skip(name, reason);
  describe_run(log);
  const auto report = library.run(
      names, [&](std::size_t position) { return runner.lead(selection.chosen[position]); }, print_meanwhile);
  const auto save_report = [&] {
    if (file) replace_file(*file, report);
  };
  try {
    runner.conclude();
  } catch (...) {
    save_report();
    throw;
  }

  if (runner.first_lack()) log_error(*runner.first_lack());
  if (!runner.first_lack() && !runner.any_failed()) flags.warn_of_unused();
  measuring.finish([&] {
    note_outcome(log, selection);
    save_report();
    print_result("");
  });
  if (runner.any_failed()) return Exit::failure;
  return runner.first_lack() ? Exit::unavailable : Exit::done;
}

Exit run_family(MeasuringRun& measuring, const Arguments& arguments, const ChosenWorkload& workload,
                const std::string& family) {
  RunContext& context = measuring.context();
  const GoogleBenchmark library(benchmark_flags(arguments));
  const auto budget = case_time(arguments, library);
  auto benchmarks = catalogue();
  std::erase_if(benchmarks, [&](const Benchmark* benchmark) { return !benchmark->name.starts_with(family); });
  RunFlags flags(arguments, workload, benchmarks, context);
  const auto selection =
      select_cases(benchmarks, flags.choices(),
                   arguments.text("REGEX").value_or(library.flag("filter").value_or("")), context);

  std::vector<const Case*> chosen;
  std::vector<std::string> names;
  chosen.reserve(selection.chosen.size());
  names.reserve(selection.chosen.size());
  for (const auto index : selection.chosen)
    names.push_back(chosen.emplace_back(&selection.cases[index])->name());
  const bool lists_only = arguments.has("--list") || library.lists_only();
  if (workload.given && !workload.assumed.empty()) context.note("assumed: " + join(workload.assumed, ", "));
  for (const auto& warning : workload.warnings) context.warn(warning);
  flags.check_against(chosen);
  flags.check_others(library, lists_only);
  if (!lists_only) return measure_selection(measuring, library, flags, selection, names, budget);
  if (context.ranks().leads()) print_result(join(names, "\n") + "\n");
  note_left_out(selection);
  return Exit::done;
}

}  // namespace

Command run_command(const std::string& family) {
  const Flags own{
      {"REGEX", "", "Runs the cases whose names match; all by default"},
      {.name = "--set", .value = "AXIS=V1,V2", .help = "Other values for an axis", .repeatable = true},
      {"--list", "", "Print the names, and measure nothing"},
      {"--repetitions", "N", "Measure each case this often"},
      {"--case-time", "SECONDS", "For each repetition (0.4 by default); six samples are always taken"},
      {"--bytes", "SIZE", "Short for --set bytes=SIZE"},
      {"--threads", "LIST", "Short for --set threads=LIST"}};
  return {.name = "run",
          .summary = family.empty() ? "Runs the matching cases." : "Runs the matching " + family + " cases.",
          .flags = joined({own, in_group(workload_group, workload_flags()), method_flags(),
                           in_group(measuring_group, share_flags()), measuring_flags(), output_flags()}),
          .run =
              [family](const Arguments& arguments) {
                const auto workload = workload_from(arguments);
                RunDefaults defaults{.share = share_from(arguments, nullptr)};
                if (arguments.has("--preset"))
                  defaults = {workload.preset, share_from(arguments, workload.unchanged_preset())};
                return with_measuring_run(arguments, "run", defaults, [&](MeasuringRun& measuring) {
                  return run_family(measuring, arguments, workload, family);
                });
              },
          .takes_benchmark_flags = true};
}

}  // namespace readbench
