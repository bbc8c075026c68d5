#include "cli/measuring_run.hpp"

#include <nlohmann/json.hpp>

#include "base/interrupt.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/program.hpp"
#include "cli/version.hpp"
#include "harness/kernel_choice.hpp"
#include "harness/launcher.hpp"
#include "harness/name_filter.hpp"

namespace readbench {
namespace {

std::map<std::string, std::string> tags_from(const Arguments& arguments) {
  std::map<std::string, std::string> tags;
  for (const auto& tag : arguments.all("--tag")) {
    const auto equals = tag.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError("--tag: '" + tag + "' is not KEY=VALUE", {"for example: --tag branch=main"});
    }
    tags[tag.substr(0, equals)] = tag.substr(equals + 1);
  }
  return tags;
}

Listener listener_for(const Ranks& ranks) {
  if (!ranks.leads()) return {};
  return {log_warning, show_progress, log_note};
}

// Under any spelling or link, and whether or not it exists yet. /dev/null loses nothing that was wanted.
bool is_one_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  std::error_code ignored;
  const auto resolved = [&](const std::filesystem::path& path) {
    const auto whole = std::filesystem::absolute(path, ignored);
    const auto linked = std::filesystem::weakly_canonical(whole, ignored);
    return linked.empty() ? whole : linked;
  };
  return resolved(one) != "/dev/null" &&
         (resolved(one) == resolved(other) || std::filesystem::equivalent(one, other, ignored));
}

}  // namespace

MeasuringRun::MeasuringRun(const Arguments& arguments, std::string command, const RunDefaults& defaults,
                           Ranks& ranks)
    : arguments_(arguments),
      command_(std::move(command)),
      model_(arguments.text("--model").value_or(defaults.preset != nullptr ? defaults.preset->name
                                                                           : "readbench")),
      tags_(tags_from(arguments)),
      context_(settings_from(arguments, defaults.share), ranks, listener_for(ranks)) {
  if (trim(model_).empty()) throw UsageError("--model: the name is empty, and dashboards require one");
  if (arguments.has("--trace-filter") && !arguments.has("--trace")) {
    throw UsageError("--trace-filter has nothing to filter", {"add --trace FILE.json"});
  }
  for (const char* flag : {"--trace", "--html"}) {
    if (const auto path = arguments.text(flag)) add_output(flag, *path);
  }
}

void MeasuringRun::add_output(const std::string& flag, const std::filesystem::path& path) {
  outputs_.push_back({flag, path});
}

void MeasuringRun::require_distinct_outputs() const {
  for (auto output = outputs_.begin(); output != outputs_.end(); ++output) {
    for (auto later = output + 1; later != outputs_.end(); ++later) {
      if (!is_one_file(output->path, later->path)) continue;
      throw UsageError(
          output->origin + " and " + later->origin + " would both write " + output->path.string(),
          {"give " + output->origin + " another path"});
    }
  }
}

RunLog& MeasuringRun::log() {
  if (log_) return *log_;
  const Json config{{"format", result_format},
                    {"version", version},
                    {"commit", commit},
                    {"command", command_},
                    {"command_line", arguments_.command_line},
                    {"seed", context_.settings().seed},
                    {"tags", tags_}};
  log_.emplace(RunLabel{arguments_.text("--out").value_or("results"), arguments_.text("--name"), model_},
               config, context_);
  if (context_.ranks().leads()) {
    for (const std::string file : {"run", "measurement"})
      add_output("the " + file + " file", log_->paths()[file].get<std::string>());
    require_distinct_outputs();
  }
  // After the folder is made, since the trace may go into it.
  if (const auto file = arguments_.text("--trace"); file && context_.ranks().leads()) {
    context_.trace = &trace_.emplace(*file, name_filter(arguments_.text("--trace-filter").value_or("")));
  }
  if (any_user_kernel()) kernel_guard_.emplace();
  return *log_;
}

void MeasuringRun::finish(const std::function<void()>& show) {
  log().save(true);
  finished_ = true;
  show();
  if (trace_) log_note(trace_->save());
}

void MeasuringRun::salvage(const std::string& reason) {
  if (finished_ || !log_ || !context_.ranks().leads()) return;
  try {
    log_->set("ended_by", reason);
    log_->save(false);
    log_note(log_->has_rows()
                 ? "the rows that were finished are in " + log_->paths()["measurement"].get<std::string>()
                 : "no case was finished, so there are no rows");
  } catch (const Failure& failure) {
    if (failure.what() != reason) log_error(failure);
  }
}

Exit with_measuring_run(const Arguments& arguments, const std::string& command, const RunDefaults& defaults,
                        const std::function<Exit(MeasuringRun&)>& body) {
  const auto ranks = join_ranks(command, command == "run" || command == "ceiling");
  defer_signals();
  try {
    MeasuringRun measuring(arguments, command, defaults, *ranks);
    try {
      return body(measuring);
    } catch (const Interrupted& interrupted) {
      measuring.salvage("signal " + std::to_string(interrupted.signal));
      throw;
    } catch (const Failure& failure) {
      measuring.salvage(failure.what());
      throw;
    }
  } catch (...) {
    if (ranks->size() > 1) ranks->abort(report_current_error("rank " + std::to_string(ranks->rank()) + ": "));
    throw;
  }
}

}  // namespace readbench
