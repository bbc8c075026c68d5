// Shell completion, written from the same data as the parser, so that it cannot fall behind.
#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"

namespace readbench {
namespace {

constexpr Names<int, 2> shell_names{"shell", {"bash", "zsh"}};

std::string bash_completion() {
  std::vector<std::string> names;
  std::string values;
  std::string options;
  for (const auto& command : all_commands()) {
    names.push_back(command.name);
    Flags flags = command.flags;
    flags.insert(flags.end(), common_flags().begin(), common_flags().end());
    std::vector<std::string> words{"--help"};
    for (const auto& flag : flags) {
      if (!flag.name.starts_with('-')) continue;
      for (const auto& name : split(flag.name, ',')) {
        words.push_back(name);
        if (!flag.choices.empty())
          values += fmt::format("    '{} {}') words='{}' ;;\n", command.name, name, join(flag.choices, " "));
      }
    }
    options +=
        fmt::format("    '{} '*) [[ $current == -* ]] && words='{}' ;;\n", command.name, join(words, " "));
  }
  return fmt::format(R"sh(_readbench() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} command=${{COMP_WORDS[1]}} words=
  if [[ ${{COMP_WORDS[0]}} == *readbench-* ]]; then command=run; elif ((COMP_CWORD == 1)); then command=; fi
  case "$command ${{COMP_WORDS[COMP_CWORD - 1]}}" in
    ' '*) words='{} --help --version' ;;
{}{}  esac
  # shellcheck disable=SC2207
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _readbench readbench readbench-hugepage readbench-dispatch readbench-padding
)sh",
                     join(names, " "), values, options);
}

}  // namespace

Command completion_command() {
  return {"completion",
          "Prints shell completion: source <(readbench completion bash)",
          {{"SHELL", "", "The shell, bash by default", shell_names.all()}},
          [](const Arguments& arguments) {
            const bool zsh =
                shell_names(shell_names.parse(arguments.text("SHELL").value_or("bash"))) == "zsh";
            print_result((zsh ? "autoload -U +X bashcompinit && bashcompinit\n" : "") + bash_completion());
            return Exit::done;
          }};
}

}  // namespace readbench
