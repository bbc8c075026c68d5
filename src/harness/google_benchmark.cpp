#include "harness/google_benchmark.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <set>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "harness/benchmark_reporters.hpp"

namespace readbench {
namespace {

constexpr std::string_view flag_prefix = "--benchmark_";

// The library has read each from BENCHMARK_<NAME> before main() starts. `context` needs none of our checks.
constexpr std::array environment_flags{"color",
                                       "counters_tabular",
                                       "display_aggregates_only",
                                       "enable_random_interleaving",
                                       "filter",
                                       "format",
                                       "list_tests",
                                       "min_time",
                                       "min_warmup_time",
                                       "out",
                                       "out_format",
                                       "perf_counters",
                                       "repetitions",
                                       "report_aggregates_only",
                                       "time_unit"};

std::string variable_for(const std::string& name) {
  std::string variable = "BENCHMARK_";
  for (const unsigned char letter : name) variable += static_cast<char>(std::toupper(letter));
  return variable;
}

void refuse_benchmark_flags() {
  throw UsageError("Google Benchmark refuses the value of one of its flags or BENCHMARK_* variables",
                   {"formats are console and json; time units are ns, us, ms and s"});
}

void add_counters(benchmark::State& state, const StepRows& rows) {
  for (const auto& row : rows.measurements) {
    // A counter that only some repetitions have would upset the aggregates.
    const bool needs_many_samples = row.name == "time_p99(s)" && !rows.find("reads");
    if (needs_many_samples || row.name == "throttled_periods") continue;
    // The library writes a key `threads` of its own.
    state.counters[row.name == "threads" ? "threads_used" : row.name] = row.value;
  }
}

}  // namespace

GoogleBenchmark::GoogleBenchmark(const std::vector<std::string>& flags)
    : words_{"readbench", "--benchmark_time_unit=us", "--benchmark_format=console",
             "--benchmark_out_format=json"} {
  for (const std::string name : environment_flags) {
    const char* const value = std::getenv(variable_for(name).c_str());
    if (value == nullptr || *value == '\0') continue;
    flags_[name] = {value, variable_for(name)};
    words_.push_back(std::string(flag_prefix) + name + "=" + value);
  }
  for (const auto& word : flags) {
    words_.push_back(word);
    if (!word.starts_with(flag_prefix)) continue;
    const auto equals = word.find('=');
    const auto bare = word.substr(0, equals);
    flags_[bare.substr(flag_prefix.size())] = {equals == std::string::npos ? "true" : word.substr(equals + 1),
                                               bare};
  }
  for (const char* name : {"format", "out_format"}) {
    if (flag(name) == "csv") {
      throw UsageError(spelling(name) + ": Google Benchmark's CSV cannot hold cases whose counters differ",
                       {"every run writes its own CSV files to --out; or choose json"});
    }
  }
  try {
    if (const auto count = flag("repetitions")) parse_count(*count, 1, 100000);
  } catch (const UsageError& error) {
    throw UsageError(spelling("repetitions") + ": " + error.what(), error.hints());
  }

  // The sampler holds the budget, and versions disagree on that flag's form. We list, warm up and write the
  // file ourselves, and the library's counters would count the preparation too.
  std::erase_if(words_, [](const std::string& word) { return word.starts_with("--benchmark_min_time="); });
  std::erase_if(words_,
                [](const std::string& word) { return word.starts_with("--benchmark_min_warmup_time="); });
  words_.insert(words_.end(), {"--benchmark_min_warmup_time=0", "--benchmark_list_tests=false",
                               "--benchmark_perf_counters=",
                               output_file() ? "--benchmark_out=/dev/null" : "--benchmark_out="});
  std::vector<char*> argv;
  argv.reserve(words_.size() + 1);
  for (auto& word : words_) argv.push_back(word.data());
  int argc = static_cast<int>(argv.size());
  argv.push_back(nullptr);
  benchmark::Initialize(&argc, argv.data(), refuse_benchmark_flags);
  if (argc > 1) {
    throw UsageError(std::string("Google Benchmark does not take ") + argv[1],
                     {"its flags have the form --benchmark_NAME=VALUE"});
  }
}

std::optional<std::string> GoogleBenchmark::flag(const std::string& name) const {
  const auto found = flags_.find(name);
  return found == flags_.end() ? std::nullopt : std::optional(found->second.value);
}

bool GoogleBenchmark::lists_only() const {
  static const std::set<std::string> no{"false", "no", "off", "0", "f", "n"};
  return !no.contains(lower(flag("list_tests").value_or("false")));
}

std::optional<std::string> GoogleBenchmark::output_file() const {
  return flag("out").value_or("").empty() ? std::nullopt : flag("out");
}

// The library's JSON escapes only some of the control characters.
void GoogleBenchmark::add_context(const std::string& key, const std::string& value) {
  benchmark::AddCustomContext(key, printable(value));
}

std::string GoogleBenchmark::run(const std::vector<std::string>& names,
                                 const std::function<Outcome(std::size_t)>& measure,
                                 const std::function<void(std::string_view)>& print) const {
  for (std::size_t index = 0; index < names.size(); ++index) {
    // The loop is entered even after a failure: repetitions with different iteration counts abort the
    // library.
    const auto repetition = [&measure, index](benchmark::State& state) {
      for ([[maybe_unused]] auto iteration : state) {
        const Outcome outcome = measure(index);
        if (const auto* reason = std::get_if<std::string>(&outcome)) {
          state.SkipWithError(reason->empty() ? not_run : printable(*reason).c_str());
          break;
        }
        state.SetIterationTime(std::get<StepRows>(outcome).at("time(s)"));
        add_counters(state, std::get<StepRows>(outcome));
      }
    };
    benchmark::RegisterBenchmark(names[index].c_str(), repetition)->Iterations(1)->UseManualTime();
  }
  std::string file_text;
  const auto display = make_reporter(flag("format") == "json", print);
  const auto file =
      make_reporter(flag("out_format") != "console", [&](std::string_view text) { file_text += text; });
  benchmark::RunSpecifiedBenchmarks(display.get(), output_file() ? file.get() : nullptr, ".");
  benchmark::ClearRegisteredBenchmarks();
  return file_text;
}

}  // namespace readbench
