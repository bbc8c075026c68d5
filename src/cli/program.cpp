#include "cli/program.hpp"

#include <new>

#include "base/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"

namespace readbench {

int report_current_error(const std::string& where) {
  const auto report = [&](const Error& error, Exit code) {
    log_error(Error(where + error.what(), error.hints()));
    return static_cast<int>(code);
  };
  try {
    throw;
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
    return report(Error("out of memory", {"ask for less, or raise the memory limit"}), Exit::unavailable);
  } catch (const std::exception& error) {
    return report(Error(error.what()), Exit::failure);
  }
}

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
  } catch (...) {
    return report_current_error();
  }
}

}  // namespace readbench
