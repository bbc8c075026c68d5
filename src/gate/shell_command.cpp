#include "gate/shell_command.hpp"

#include <sys/wait.h>

#include <csignal>

#include "base/interrupt.hpp"
#include "base/process.hpp"

namespace readbench {
namespace {

// Sleeps between looks, so as not to disturb the measurement. It does not reap the child, whose number so
// stays reserved for its group.
template <class GiveUp>
bool wait_for_exit(pid_t child, GiveUp give_up) {
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &child_signal, nullptr);
  const timespec pause{.tv_nsec = 250'000'000};
  for (;; sigtimedwait(&child_signal, nullptr, &pause)) {
    siginfo_t info{};
    if (waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0) return true;
    if (give_up()) return false;
  }
}

}  // namespace

std::optional<int> run_shell_command(const std::string& command, const std::filesystem::path& log,
                                     Nanoseconds deadline) {
  const pid_t child = start_process({.words = {"/bin/sh", "-c", command}, .log = log, .own_group = true});
  const bool finished =
      wait_for_exit(child, [&] { return pending_signal() != 0 || steady_now() > deadline; });
  if (!finished) {
    kill(-child, SIGTERM);
    wait_for_exit(child, [until = steady_now() + std::chrono::seconds(2)] { return steady_now() > until; });
  }
  // Anything left in the background would slow the other command.
  kill(-child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  if (!finished) return {};
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace readbench
