#include "cli/program.hpp"

#include <csignal>
#include <new>

#include "base/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"

namespace readbench {
namespace {

int report(const Error& error, Exit code) {
  log_error(error);
  return static_cast<int>(code);
}

}  // namespace

int run_program(std::span<const Command> commands, int argc, char** argv, bool sole) noexcept {
  try {
    const auto invocation = parse_command_line(commands, {argv, argv + argc}, sole);
    set_up_output(invocation.arguments);
    if (invocation.command == nullptr) {
      print_result(invocation.text);
      return 0;
    }
    const auto code = invocation.command->run(invocation.arguments);
    clear_progress();
    return static_cast<int>(code);
  } catch (const Interrupted& interrupted) {
    clear_progress();
    return 128 + interrupted.signal;
  } catch (const UsageError& error) {
    return report(error, Exit::usage);
  } catch (const Unavailable& error) {
    return report(error, Exit::unavailable);
  } catch (const Error& error) {
    return report(error, Exit::failure);
  } catch (const std::bad_alloc&) {
    return report(Unavailable("out of memory", {"ask for less, or raise the memory limit"}),
                  Exit::unavailable);
  } catch (const std::exception& error) {
    return report(Failure(error.what()), Exit::failure);
  }
}

}  // namespace readbench
