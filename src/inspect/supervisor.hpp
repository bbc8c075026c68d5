// Runs the user's program as if we were not there, and waits for all that it starts.
#pragma once

#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"

namespace readbench::inspect {

// While it lives, the signals that others send us wait: to be passed on to the program, or else until what
// was recorded is safe. Those of job control still stop us.
class HeldSignals {
 public:
  HeldSignals();
  ~HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  [[nodiscard]] const sigset_t& set() const { return held_; }

 private:
  sigset_t held_{};
  sigset_t before_{};
};

struct Supervision {
  ProcessPlan process;

  // Where that process is nsys: the file in which the program, in a session of its own, writes its id.
  // Its path is in the environment of the program's processes, and not of those of nsys.
  std::optional<std::filesystem::path> program_id_file;

  // While this holds, the processes that outlive the program are waited for. Otherwise they get a few
  // seconds.
  std::function<bool()> still_recording;
  std::function<void(const std::string&)> on_waiting;  // with their names
};

struct Ending {
  int code = 0;
  int signal = 0;     // that ended the program
  int interrupt = 0;  // a signal to us that ended the program, or our wait for the others
  std::vector<std::string> left_running;
};

// Throws UsageError if the process cannot start.
Ending supervise(const Supervision& supervision, const HeldSignals& signals);

}  // namespace readbench::inspect
