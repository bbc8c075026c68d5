#include "gate/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <random>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/interrupt.hpp"
#include "base/scratch_folder.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "gate/shell_command.hpp"
#include "results/input.hpp"

namespace readbench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view out_mark = "{out}";
constexpr std::array<std::string_view, 2> side_names{"old", "new"};
constexpr std::size_t most_rounds = 9999;

void check_plan(const RoundsPlan& plan) {
  for (const auto& command : plan.commands) {
    if (command.find(out_mark) != std::string::npos) continue;
    throw UsageError(
        "the command " + excerpt(command) + " has no {out}, the path to which it must write its results",
        {"for Google Benchmark:  './bench --benchmark_out={out}'",
         "for readbench:         'readbench run REGEX --out {out}'"});
  }
  if (!plan.keep) return;
  std::error_code error;
  fs::create_directories(*plan.keep, error);
  if (error)
    throw UsageError(fmt::format("cannot create {}: {}", plan.keep->string(), error.message()),
                     {"choose a folder that you may write to"});
  for (const auto side : side_names) {
    if (!fs::exists(*plan.keep / side, error)) continue;
    throw UsageError((*plan.keep / side).string() + " already exists",
                     {"give --out a new folder, or remove the old results"});
  }
  require_writable(*plan.keep / side_names[0]);
}

std::vector<std::string> last_lines(const fs::path& log) {
  constexpr std::streamoff most_bytes = 2000;
  std::ifstream file(log, std::ios::binary | std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - most_bytes));
  const std::string text(std::istreambuf_iterator<char>(file), {});
  if (trim(text).empty()) return {"it printed nothing; run it by hand to see why"};
  std::vector<std::string> lines{"its last output:"};
  for (const auto& line : split(trim(text), '\n')) lines.push_back("| " + printable(line));
  return lines;
}

class Rounds {
 public:
  explicit Rounds(const RoundsPlan& plan) : plan_(plan) {}

  [[nodiscard]] double elapsed() const { return to_seconds(steady_now() - start_); }

  // Empty after a signal.
  [[nodiscard]] std::optional<Run> run(std::size_t side, std::size_t round) const {
    // Paths of one length, since the size of a program's arguments shifts its stack and can change its speed.
    const auto number = fmt::format("{:04}", round);
    const auto out = scratch_.path() / fmt::format("{}-{}", side_names[side], number);
    auto command = plan_.commands[side];
    replace_all(command, out_mark, out.native());
    const auto log = scratch_.path() / "log";
    const auto code = run_shell_command(command, log, start_ + from_seconds(2 * plan_.seconds + 5));
    if (pending_signal() != 0) return {};
    const auto who = fmt::format("in round {}, the {} command", round, side_names[side]);
    if (!code) {
      throw Failure(
          fmt::format("{} was still running after {}, and was ended", who, format_seconds(elapsed())),
          {"raise --time, or make the command shorter"});
    }
    if (*code == 126 || *code == 127) throw UsageError(who + " could not be started", last_lines(log));
    if (*code != 0) throw Failure(fmt::format("{} exited with code {}", who, *code), last_lines(log));
    if (!fs::exists(out))
      throw UsageError(who + " wrote nothing to {out}", {"it must create that file or folder"});
    if (plan_.keep) keep(out, *plan_.keep / side_names[side] / number);
    try {
      auto results = read_run(out);
      fs::remove_all(out);
      return results;
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{} wrote no usable run: {}", who, error.what()), error.hints());
    }
  }

 private:
  // Always as a folder that is a RUN, whatever the command made.
  static void keep(const fs::path& out, const fs::path& folder) {
    fs::create_directories(folder);
    if (fs::is_directory(out))
      return fs::copy(out, folder, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    char first = 0;
    std::ifstream(out) >> first;
    fs::copy_file(out, folder / (first == '{' ? "benchmark.json" : "measurement_round.csv"));
  }

  const RoundsPlan& plan_;
  ScratchFolder scratch_;  // {out} works whether or not the user puts quotes around it
  Nanoseconds start_ = steady_now();
};

}  // namespace

Comparison run_rounds(const RoundsPlan& plan, const CompareOptions& options) {
  check_plan(plan);
  defer_signals();
  const Rounds rounds(plan);
  Comparer comparer(options);
  std::mt19937_64 random(plan.seed);
  std::size_t first = 0;
  for (std::size_t round = 1, next_look = 1; round <= most_rounds; ++round) {
    plan.progress(fmt::format("round {}", round), rounds.elapsed() / plan.seconds);
    // Each side leads once in every two rounds, so that the cost of going first cancels.
    first = round % 2 == 1 ? random() % 2 : 1 - first;
    std::array<std::optional<Run>, 2> runs;
    for (const auto side : {first, 1 - first}) {
      if (pending_signal() == 0) runs[side] = rounds.run(side, round);
    }
    if (!runs[0] || !runs[1]) {
      if (round == 1) throw_if_interrupted();
      break;
    }
    comparer.add(Side::before, *runs[0]);
    comparer.add(Side::after, *runs[1]);
    if (rounds.elapsed() * ratio_of(round + 1, round) > plan.seconds) break;
    // Every look is a chance to stop on luck, so they grow rarer.
    if (round < next_look) continue;
    if (comparer.result().settled()) break;
    next_look = round + 1 + round / 4;
  }
  return comparer.result();
}

}  // namespace readbench
