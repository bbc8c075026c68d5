#include "inspect/process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace readbench::programs {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) entries.push_back(name + "=" + value);
  return entries;
}

// While it lives, the signals that others send us wait to be taken. Those of job control still stop us.
class HeldSignals {
 public:
  HeldSignals() {
    sigfillset(&held);
    for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&held, number);
    pthread_sigmask(SIG_BLOCK, &held, &before);
  }
  ~HeldSignals() {
    const timespec no_wait{};
    while (sigtimedwait(&held, nullptr, &no_wait) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  sigset_t held{};
  sigset_t before{};
};

pid_t spawn(std::vector<std::string> words, std::vector<std::string> environment, const sigset_t& mask) {
  sigset_t ignored_by_us;
  sigemptyset(&ignored_by_us);
  for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&ignored_by_us, number);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.front().c_str(), nullptr, &attributes,
                                 pointers_to(words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (error == 0) return child;
  throw UsageError("cannot start " + printable(words.front()) + ": " + std::strerror(error),
                   {"check that it runs by itself; a script needs a first line such as #!/bin/sh"});
}

}  // namespace

std::optional<std::filesystem::path> find_executable(const std::string& name) {
  const char* folders = std::getenv("PATH");
  const bool is_path = name.find('/') != std::string::npos;
  for (const auto& folder : split(is_path ? "" : folders != nullptr ? folders : "/bin:/usr/bin", ':')) {
    auto file = std::filesystem::path(folder) / name;
    if (std::error_code ignored;
        std::filesystem::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0)
      return file;
  }
  return {};
}

Ending run_to_its_end(std::vector<std::string> words, const std::map<std::string, std::string>& variables) {
  std::signal(SIGCHLD, SIG_DFL);  // an inherited SIG_IGN would discard the exit code
  const HeldSignals signals;
  const pid_t child = spawn(std::move(words), environment_with(variables), signals.before);
  sigset_t received;
  sigemptyset(&received);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    if (sigwaitinfo(&signals.held, &info) < 0 || info.si_signo == SIGCHLD) continue;
    sigaddset(&received, info.si_signo);
    // The terminal's signals reach the program by themselves, as its own to its group do.
    if (info.si_code <= 0 && info.si_pid != child) kill(child, info.si_signo);
  }
  if (!WIFSIGNALED(status)) return {.code = WEXITSTATUS(status)};
  sigset_t pending;
  sigpending(&pending);
  const int number = WTERMSIG(status);
  return {.signal = number,
          .asked = sigismember(&received, number) == 1 || sigismember(&pending, number) == 1};
}

}  // namespace readbench::programs
