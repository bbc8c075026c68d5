// What the flags of `run` choose, and which of them came to nothing.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/workload_flags.hpp"
#include "harness/google_benchmark.hpp"
#include "harness/result.hpp"
#include "harness/run_context.hpp"

namespace readbench {

class RunFlags {
 public:
  // Throws UsageError for a value that cannot be read.
  RunFlags(const Arguments& arguments, const ChosenWorkload& workload,
           std::vector<const Benchmark*> benchmarks, RunContext& context);

  [[nodiscard]] const AxisChoices& choices() const { return choices_; }

  // Warns of each flag that changes none of these cases.
  void check_against(const std::vector<const Case*>& chosen);

  // Only measuring shows whether these were used: the device's share, and the seed.
  void note_use(const Result& result) { device_share_used_ |= result.figures.device_share_seconds > 0; }
  void warn_of_unused();

  // Warns of the flags, ours and Google Benchmark's, that another one overrides or that have nothing to act
  // on.
  void check_others(const GoogleBenchmark& library, bool lists_only);

 private:
  // A flag, or one --set, and the values that it asks of an axis.
  struct AxisFlag {
    std::string flag;
    std::string axis;
    std::vector<std::string> values;
  };

  void take_flags(const ChosenWorkload& workload);
  void take_sets();
  void name_devices();

  const Arguments& arguments_;
  std::vector<const Benchmark*> benchmarks_;
  RunContext& context_;
  AxisChoices choices_;
  std::vector<AxisFlag> given_;
  bool device_share_used_ = false;
};

}  // namespace readbench
