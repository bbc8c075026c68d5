#include "inspect/supervisor.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <map>
#include <utility>

#include "base/document.hpp"
#include "base/files.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"

namespace readbench::inspect {
namespace {

// For a process that outlives the program to begin using a device. One that does not is taken for a server.
constexpr std::chrono::seconds grace{5};

constexpr timespec short_pause{.tv_nsec = 50'000'000};

bool asks_to_end(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

// The live processes below us, with their names.
std::map<pid_t, std::string> descendants() {
  std::multimap<pid_t, std::pair<pid_t, std::string>> by_parent;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    if (std::isdigit(static_cast<unsigned char>(entry.path().filename().native().front())) == 0) continue;
    const auto stat = read_system_file(entry.path() / "stat").value_or("");  // id (name) state parent ...
    const auto name_start = stat.find('(') + 1;
    const auto name_end = stat.rfind(')');
    if (name_end == std::string::npos || stat.at(name_end + 2) == 'Z') continue;
    by_parent.insert({std::stoi(stat.substr(name_end + 4)),
                      {std::stoi(stat), stat.substr(name_start, name_end - name_start)}});
  }
  std::map<pid_t, std::string> found;
  for (std::vector parents{getpid()}; !parents.empty();) {
    const auto [first, last] = by_parent.equal_range(parents.back());
    parents.pop_back();
    for (auto child = first; child != last; ++child) {
      if (found.insert(child->second).second) parents.push_back(child->second.first);
    }
  }
  return found;
}

class Supervisor {
 public:
  Supervisor(const Supervision& supervision, const HeldSignals& signals)
      : plan_(supervision), held_(signals.set()) {}

  Ending run() {
    prctl(PR_SET_CHILD_SUBREAPER, 1);  // an orphan becomes our child, and so can be waited for
    if (reap()) earlier_ = descendants();
    child_ = start_process(plan_.process);
    wait_for_child();
    wait_for_the_rest();
    return ending_;
  }

 private:
  // Returns whether we have any child left.
  bool reap() {
    for (int status = 0;;) {
      const pid_t ended = waitpid(-1, &status, WNOHANG);
      if (ended <= 0) return ended == 0;
      if (ended == child_) status_ = status;
    }
  }

  [[nodiscard]] std::map<pid_t, std::string> running() const {
    auto processes = descendants();
    std::erase_if(processes, [&](const auto& each) { return earlier_.contains(each.first); });
    return processes;
  }

  void wait_for_child() {
    std::vector<int> received;
    std::vector<siginfo_t> to_pass_on;
    while (reap() && !status_) {
      siginfo_t info{};
      if (sigtimedwait(&held_, &info, to_pass_on.empty() ? nullptr : &short_pause) > 0 &&
          info.si_signo != SIGCHLD) {
        received.push_back(info.si_signo);
        to_pass_on.push_back(info);
      }
      std::erase_if(to_pass_on, [&](const siginfo_t& each) { return pass_on(each); });
    }
    // What came to its whole group has not been taken yet, if the program was quick to die of it.
    constexpr timespec no_wait{};
    for (int number = 0; (number = sigtimedwait(&held_, nullptr, &no_wait)) > 0;) received.push_back(number);

    const int status = status_.value_or(0);
    ending_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    ending_.code = WIFSIGNALED(status) ? 0 : WEXITSTATUS(status);
    // nsys reports a signal as a shell does.
    const int cause = plan_.program_id_file && ending_.code > 128 ? ending_.code - 128 : ending_.signal;
    if (std::ranges::count(received, cause) != 0) ending_.interrupt = cause;
    asked_to_end_ = std::ranges::any_of(received, asks_to_end);
  }

  // Returns false while there is no program to take it yet.
  bool pass_on(const siginfo_t& info) {
    const bool from_terminal = info.si_code > 0;
    if (!plan_.program_id_file) {
      // The terminal's signals reach the program by themselves, as its own to its group do.
      if (!from_terminal && info.si_pid != child_) kill(child_, info.si_signo);
      return true;
    }
    // nsys itself dies of most signals, and leaves the program running.
    const auto program = static_cast<pid_t>(read_system_number(*plan_.program_id_file).value_or(0));
    if (program == 0) return false;
    const auto processes = running();
    if (processes.contains(program)) {
      kill(from_terminal ? -program : program, info.si_signo);
    } else if (asks_to_end(info.si_signo)) {
      // nsys saves nothing until all that the program left running has ended.
      for (const auto& [id, name] : processes) {
        const auto environment = read_system_file(fmt::format("/proc/{}/environ", id)).value_or("");
        if (environment.find(plan_.program_id_file->native()) == std::string::npos) continue;
        kill(id, SIGTERM);
        ending_.interrupt = info.si_signo;
      }
    }
    return true;
  }

  void wait_for_the_rest() {
    const auto start = steady_now();
    bool told = false;
    for (auto deadline = start + grace;;) {
      ending_.left_running.clear();
      if (reap()) {
        for (const auto& [id, name] : running())
          ending_.left_running.push_back(fmt::format("{} ({})", printable(name), id));
      }
      const bool recording = plan_.still_recording();
      if (recording && !asked_to_end_) deadline = steady_now() + grace;
      if ((!recording && ending_.left_running.empty()) || steady_now() > deadline) return;
      if (steady_now() > start + std::chrono::seconds(1) && !std::exchange(told, true))
        plan_.on_waiting(join(ending_.left_running, ", "));
      if (const int number = sigtimedwait(&held_, nullptr, &short_pause); asks_to_end(number)) {
        ending_.interrupt = number;
        return;
      }
    }
  }

  const Supervision& plan_;
  const sigset_t& held_;
  std::map<pid_t, std::string> earlier_;  // a shell's, which it left to us when it became us
  pid_t child_ = 0;
  std::optional<int> status_;
  bool asked_to_end_ = false;
  Ending ending_;
};

}  // namespace

HeldSignals::HeldSignals() {
  sigfillset(&held_);
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&held_, number);
  pthread_sigmask(SIG_BLOCK, &held_, &before_);
}

HeldSignals::~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

Ending supervise(const Supervision& supervision, const HeldSignals& signals) {
  return Supervisor(supervision, signals).run();
}

}  // namespace readbench::inspect
