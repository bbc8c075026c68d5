#include "harness/kernel_guard.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace readbench {
namespace {

constexpr int failure_exit_code = 3;

std::atomic<bool> guarding{false};

[[noreturn]] void end_with(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
  _exit(failure_exit_code);
}

void report_kernel_crash(int signal) {
  if (signal == SIGABRT) {
    end_with(
        "\nerror: the process aborted while a kernel of your own was loaded\n"
        "  its assertions must hold for any length and alignment\n");
  }
  end_with(
      "\nerror: the process crashed while a kernel of your own was loaded\n"
      "  it must take any length and alignment, touch only its two ranges, keep within its stack, and use "
      "only "
      "this CPU's instructions\n");
}

void report_kernel_exit() {
  if (!guarding) return;
  end_with(
      "\nerror: exit() was called while a kernel of your own was loaded\n"
      "  it must return, as memcpy does\n");
}

}  // namespace

// The handlers stay, since what a kernel has overwritten may crash the process later.
KernelGuard::KernelGuard() {
  struct sigaction action{};
  action.sa_handler = report_kernel_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS})
    sigaction(number, &action, nullptr);
  guarding = true;
  std::atexit(report_kernel_exit);
  std::at_quick_exit(report_kernel_exit);
}

KernelGuard::~KernelGuard() { guarding = false; }

}  // namespace readbench
