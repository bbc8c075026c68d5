// Times named blocks of your own program, and saves them as a run that `readbench compare`, `check` and
// `export` read. Link readbench::profiler.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace readbench {

// A step is a named block in one iteration. Steps may nest or overlap, and any thread may call any function.
// Misuse throws std::invalid_argument and changes nothing.
class Profiler {
 public:
  // `model` is the run's ml_model_name.
  explicit Profiler(std::string model = "readbench");
  ~Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  // Each step starts once. A name is not empty, and has no blank at either end.
  void start(std::string_view step, std::size_t iteration = 0);

  // Returns the seconds since the start, and records them as the step's time(s).
  double end(std::string_view step, std::size_t iteration = 0);

  // Starts the step, calls `body` and ends the step. If `body` throws, the step stays unfinished.
  template <class Body>
  double time(std::string_view step, std::size_t iteration, Body&& body) {
    start(step, iteration);
    std::forward<Body>(body)();
    return end(step, iteration);
  }

  // Adds a finite figure, under a new name, to a step that has ended. `target` is the least that it should
  // be.
  void add(std::string_view step, std::size_t iteration, std::string_view measurement, double value,
           std::optional<double> target = {});

  void tag(std::string_view key, std::string_view value);

  // Whether the median over the iterations reaches each target, as `readbench check` would find.
  [[nodiscard]] bool meets_targets() const;

  // Writes the finished steps to run_<name>.csv and measurement_<name>.csv in `folder`, which it creates, and
  // returns the path of the first. The default name is the time at which the profiler was made. Saving to the
  // same place again updates the files. Throws std::runtime_error if another run has the name or a write
  // fails, and keeps every figure for another try.
  std::filesystem::path save(const std::filesystem::path& folder,
                             const std::optional<std::string>& name = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace readbench
