#include "base/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace readbench {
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

}  // namespace

pid_t start_process(ProcessPlan plan) {
  std::signal(SIGCHLD, SIG_DFL);  // an inherited SIG_IGN would discard the exit code
  auto environment = environment_with(plan.variables);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (plan.log) {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, plan.log->c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
  }
  if (plan.log || plan.stdout_to_stderr)
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  for (const int ignored_by_us : {SIGPIPE, SIGXFSZ}) sigaddset(&signals, ignored_by_us);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  constexpr short signal_flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes, plan.own_group ? signal_flags | POSIX_SPAWN_SETPGROUP : signal_flags);

  pid_t child = 0;
  const int error = posix_spawnp(&child, plan.words.front().c_str(), &files, &attributes,
                                 pointers_to(plan.words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) return child;
  throw UsageError("cannot start " + printable(plan.words.front()) + ": " + std::strerror(error),
                   {"check that it runs by itself; a script needs a first line such as #!/bin/sh"});
}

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

}  // namespace readbench
