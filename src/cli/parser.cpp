#include "cli/parser.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "cli/version.hpp"

namespace readbench {
namespace {

void declare(CLI::App& app, const Flag& flag) {
  const auto help =
      wrap(flag.choices.empty() ? flag.help : flag.help + ": " + join(flag.choices, ", "), "", 76);
  const bool positional = !flag.name.starts_with('-');
  // CLI11 hides a flag whose group is empty.
  const std::string group = flag.hidden ? "" : flag.group.empty() ? "Options" : flag.group;
  if (flag.value.empty() && !positional) {
    app.add_flag(flag.name)->description(help)->disable_flag_override()->group(group);
    return;
  }
  auto* option = app.add_option(flag.name)
                     ->description(help)
                     ->type_name(flag.value)
                     ->required(flag.required)
                     ->group(group);
  if (flag.repeatable && positional) {
    option->expected(1, -1)->allow_extra_args();
  } else {
    option->multi_option_policy(flag.repeatable ? CLI::MultiOptionPolicy::TakeAll
                                                : CLI::MultiOptionPolicy::TakeLast);
  }
}

void declare(CLI::App& app, const Command& command) {
  // The groups are listed as they come, so CLI11's own flag must not come first.
  app.set_help_flag();
  for (const auto& flag : joined({command.flags, common_flags()})) declare(app, flag);
  app.set_help_flag("-h,--help", "Print this help");
  if (command.takes_benchmark_flags) app.footer("Google Benchmark's --benchmark_* flags work too.");
  if (command.takes_program) app.footer("The program and its arguments follow --.");
}

const Command& find_command(std::span<const Command> commands, const std::string& name) {
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;
  std::vector<std::string> names;
  for (const auto& command : commands) names.push_back(command.name);
  throw UsageError("unknown command '" + name + "'", {"choose from: " + join(names, ", ")});
}

// CLI11 would take the second flag of `--html --json` as the first one's value.
void refuse_flag_as_value(const Command& command, const std::vector<std::string>& words) {
  const Flags flags = joined({command.flags, common_flags()});
  const auto flag_named = [&](const std::string& name) {
    return std::ranges::find_if(flags, [&](const Flag& flag) {
      return name.starts_with('-') && std::ranges::count(split(flag.name, ','), name) != 0;
    });
  };
  for (std::size_t i = 0; i + 1 < words.size() && words[i] != "--"; ++i) {
    const auto flag = flag_named(words[i]);
    if (flag == flags.end() || flag->value.empty()) continue;
    const std::string& next = words[++i];
    if (flag_named(next.substr(0, next.find('='))) == flags.end() && !next.starts_with("--benchmark_"))
      continue;
    throw UsageError(words[i - 1] + " needs a value, and " + next + " is a flag",
                     {"write:  " + words[i - 1] + " " + flag->value + " " + next});
  }
}

std::string overview(std::span<const Command> commands) {
  std::string text = "Finds out why a device readback is slow.\n\nUsage: readbench COMMAND [OPTIONS]\n\n";
  for (const auto& command : commands) {
    text += "  " + command.name + std::string(12 - command.name.size(), ' ') + command.summary + "\n";
  }
  return text + "\nStart with `readbench diagnose`. `readbench COMMAND --help` lists a command's options.\n";
}

}  // namespace

const Flags& common_flags() {
  static const Flags flags{
      {"--quiet", "", "Print no progress, notes or warnings on stderr"},
      {"--log-level", "LEVEL", "The least that is logged", {"debug", "info", "warn", "error", "off"}}};
  return flags;
}

Invocation parse_command_line(std::span<const Command> commands, const std::vector<std::string>& words,
                              bool sole) {
  const std::string first = words.size() > 1 ? words[1] : "";
  if (first == "--version") return {.text = std::string("readbench ") + version + " (" + commit + ")\n"};
  if (!sole && (first == "--help" || first == "-h" || first == "help")) return {.text = overview(commands)};
  if (!sole && first.empty()) {
    throw UsageError("no command was given",
                     {"start with:  readbench diagnose", "list them:   readbench --help"});
  }

  const Command& command = sole ? commands.front() : find_command(commands, first);
  const auto program =
      sole ? std::filesystem::path(words[0]).filename().string() : "readbench " + command.name;
  Invocation invocation{.command = &command};
  invocation.arguments.command_line = words;
  refuse_flag_as_value(command, words);
  std::vector<std::string> ours;
  const auto end = command.takes_program ? std::ranges::find(words, "--") : words.end();
  if (end != words.end()) invocation.arguments.program.assign(end + 1, words.end());
  for (auto word = words.begin() + (sole ? 1 : 2); word != end; ++word) {
    const bool theirs =
        command.takes_benchmark_flags && (word->starts_with("--benchmark_") || word->starts_with("--v="));
    (theirs ? invocation.arguments.benchmark_flags : ours).push_back(*word);
  }

  CLI::App app(command.summary, program);
  declare(app, command);
  try {
    std::ranges::reverse(ours);  // CLI11 takes its words from the back
    app.parse(ours);
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), {"see: " + program + " --help"});
  }
  for (const auto* option : app.get_options()) {
    // get_name() is empty for a hidden flag.
    const std::string name = option->get_single_name();
    const std::string dashes = !option->get_lnames().empty() ? "--" : option->get_snames().empty() ? "" : "-";
    if (option->count() > 0) invocation.arguments.values[dashes + name] = option->results();
  }
  return invocation;
}

}  // namespace readbench
