// Google Benchmark's part in `run`: listing, repetitions, random interleaving, aggregates, and console and
// JSON output. One repetition is one manual-time iteration, which reports the sampler's median.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "results/step_rows.hpp"

namespace readbench {

class GoogleBenchmark {
 public:
  // Its environment variables count as flags that came first. Throws UsageError for a flag that it would
  // ignore, or exit on with a code of its own. One per process.
  explicit GoogleBenchmark(const std::vector<std::string>& flags);

  // The last value of --benchmark_<name>, and how that was given: as the flag, or as BENCHMARK_<NAME>.
  [[nodiscard]] std::optional<std::string> flag(const std::string& name) const;
  [[nodiscard]] std::string spelling(const std::string& name) const { return flags_.at(name).spelling; }

  [[nodiscard]] bool lists_only() const;

  // The caller writes this file, from what run() returns.
  [[nodiscard]] std::optional<std::string> output_file() const;

  // A repetition's rows, or why there are none. An empty reason is not shown.
  using Outcome = std::variant<StepRows, std::string>;

  // Calls `measure` with the index of a name, once for each repetition, and `print` with what belongs on
  // stdout. Neither may throw, unless the process ends with it.
  [[nodiscard]] std::string run(const std::vector<std::string>& names,
                                const std::function<Outcome(std::size_t)>& measure,
                                const std::function<void(std::string_view)>& print) const;

  static void add_context(const std::string& key, const std::string& value);

 private:
  struct GivenFlag {
    std::string value;
    std::string spelling;
  };

  std::map<std::string, GivenFlag> flags_;
  std::vector<std::string> words_;  // the library keeps a pointer to the first
};

}  // namespace readbench
