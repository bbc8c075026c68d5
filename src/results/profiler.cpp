#include "readbench/profiler.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <tuple>

#include "base/cpuinfo.hpp"
#include "base/files.hpp"
#include "base/statistics.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "results/json_text.hpp"
#include "results/result_files.hpp"

namespace readbench {
namespace {

std::string describe_step(std::string_view step, std::size_t iteration) {
  return "step '" + std::string(step) + "' of iteration " + std::to_string(iteration);
}

// Readers trim cells and refuse a NUL, so such a name would not come back as it went in.
void require_name(std::string_view name) {
  if (!name.empty() && trim(name) == name && name.find('\0') == std::string_view::npos) return;
  throw std::invalid_argument("a name must not be empty, hold a NUL or have a blank at either end: '" +
                              std::string(name) + "'");
}

nlohmann::json profiled_host() {
  return {{"name", read_system_file("/proc/sys/kernel/hostname").value_or("")},
          {"kernel", read_system_file("/proc/sys/kernel/osrelease").value_or("")},
          {"cpu_model", this_cpu().model}};
}

}  // namespace

struct Profiler::State {
  struct Step {
    StepRows record;
    Nanoseconds started{};

    [[nodiscard]] bool finished() const { return !record.measurements.empty(); }
  };

  std::mutex mutex;
  RunInfo run;
  std::deque<Step> steps;  // in the order of their starts
  std::map<std::pair<std::string_view, std::size_t>, Step*> steps_by_key;
  std::map<std::string, std::string> tags;
  std::map<std::pair<std::filesystem::path, std::optional<std::string>>, ResultFiles> files;

  Step& started_step(std::string_view step, std::size_t iteration) {
    const auto found = steps_by_key.find({step, iteration});
    if (found != steps_by_key.end()) return *found->second;
    throw std::invalid_argument(describe_step(step, iteration) + " was never started; call start() first");
  }

  [[nodiscard]] std::string config_params() const {
    std::vector<std::string> warnings;
    for (const auto& step : steps) {
      if (!step.finished())
        warnings.push_back(describe_step(step.record.step, step.record.iteration) + " never ended");
    }
    const Json config{{"format", result_format},     {"version", READBENCH_PROFILER_VERSION},
                      {"command", "profiler"},       {"tags", tags},
                      {"host", profiled_host()},     {"warnings", warnings},
                      {"complete", warnings.empty()}};
    return json_line(config);
  }
};

Profiler::Profiler(std::string model) : state_(std::make_unique<State>()) {
  require_name(model);
  state_->run = {.start = timestamp_now(), .model = std::move(model)};
}

Profiler::~Profiler() = default;

void Profiler::start(std::string_view step, std::size_t iteration) {
  require_name(step);
  const std::scoped_lock lock(state_->mutex);
  if (state_->steps_by_key.contains({step, iteration})) {
    throw std::invalid_argument(describe_step(step, iteration) +
                                " was started before; give it another iteration");
  }
  auto& added = state_->steps.emplace_back(State::Step{{std::string(step), iteration, timestamp_now()}});
  state_->steps_by_key[{added.record.step, iteration}] = &added;
  added.started = steady_now();  // last here and first in end(), so that the bookkeeping is not timed
}

double Profiler::end(std::string_view step, std::size_t iteration) {
  const auto now = steady_now();
  const std::scoped_lock lock(state_->mutex);
  auto& found = state_->started_step(step, iteration);
  if (found.finished()) throw std::invalid_argument(describe_step(step, iteration) + " has already ended");
  const double seconds = to_seconds(now - found.started);
  found.record.end = timestamp_now();
  found.record.add("time(s)", seconds);
  return seconds;
}

void Profiler::add(std::string_view step, std::size_t iteration, std::string_view measurement, double value,
                   std::optional<double> target) {
  require_name(measurement);
  const std::scoped_lock lock(state_->mutex);
  auto& found = state_->started_step(step, iteration);
  const auto refuse = [&](const char* cause) {
    throw std::invalid_argument("cannot add '" + std::string(measurement) + "' to " +
                                describe_step(step, iteration) + ": " + cause);
  };
  if (!found.finished()) refuse("the step has not ended; call end() first");
  if (found.record.find(measurement)) refuse("it has that measurement already");
  if (!std::isfinite(value) || !std::isfinite(target.value_or(0)))
    refuse("the value or target is not finite");
  found.record.measurements.push_back({std::string(measurement), value, target});
}

void Profiler::tag(std::string_view key, std::string_view value) {
  require_name(key);
  const std::scoped_lock lock(state_->mutex);
  state_->tags[std::string(key)] = value;
}

bool Profiler::meets_targets() const {
  const std::scoped_lock lock(state_->mutex);
  TargetedValues targeted;
  for (const auto& step : state_->steps) gather_targeted(step.record, targeted);
  return std::ranges::all_of(
      targeted, [](const auto& entry) { return median(entry.second) >= std::get<double>(entry.first); });
}

std::filesystem::path Profiler::save(const std::filesystem::path& folder,
                                     const std::optional<std::string>& name) {
  const std::scoped_lock lock(state_->mutex);
  auto& run = state_->run;
  run.end = timestamp_now();
  run.config_params = state_->config_params();
  auto& files = state_->files.try_emplace({folder, name}, folder, name, run).first->second;
  files.clear();
  for (const auto& step : state_->steps) files.add(step.record);
  files.save(run);
  return files.run_path();
}

}  // namespace readbench
