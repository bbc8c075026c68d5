#include "results/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.hpp"
#include "results/formats.hpp"
#include "results/run_folders.hpp"

namespace readbench {
namespace {

void note_gaps(Run& run) {
  if (!run.config.complete) {
    run.notes.push_back(run.path.string() + " is from a run that was stopped or is still going.");
  }
  std::unordered_set<std::string_view> absent;
  for (const auto& [name, facts] : run.config.cases) {
    if (facts.skipped.empty() && facts.failed.empty()) absent.insert(name);
  }
  if (absent.empty()) return;
  for (const auto& record : run.records) absent.erase(record.step);
  if (!absent.empty() && run.config.complete) {
    run.notes.push_back(
        fmt::format("{} has no rows for {} that the run measured. It was cut short or edited.",
                    run.path.string(), counted(absent.size(), "case")));
  }
}

void require_figures(const Run& run) {
  const auto explained = [](const auto& entry) {
    return !entry.second.skipped.empty() || !entry.second.failed.empty();
  };
  if (!run.records.empty() || std::ranges::any_of(run.config.cases, explained)) return;
  const Input file{run.path.string()};
  if (run.unusable.empty())
    file.refuse(0, "the file holds no measurements", {"check that the run measured a case"});
  file.refuse(run.unusable[0].line, "no row has a usable number; in the first, " + run.unusable[0].cause);
}

}  // namespace

const CaseFacts& RunConfig::facts_of(std::string_view name) const {
  static const CaseFacts unknown;
  const auto known = cases.find(name);
  return known == cases.end() ? unknown : known->second;
}

std::string host_name(const Run& run) {
  const auto name = run.config.host.find("name");
  return name == run.config.host.end() ? "" : name->second;
}

std::string commit_of(const Run& run) {
  for (const auto* facts : {&run.config.tags, &run.config.host}) {
    for (const auto* key : {"commit", "git_commit", "git_sha", "sha"}) {
      if (const auto found = facts->find(key); found != facts->end()) return found->second;
    }
  }
  return run.config.commit;
}

Run read_run(const std::filesystem::path& path) { return parse_run(read_input(list_runs(path).back())); }

Run parse_run(const Input& input) {
  Run run{.path = input.name};
  if (trim(input.text).starts_with('{') || is_named(run.path, "", ".json")) {
    parse_benchmark_json(input, run);
  } else if (is_run_csv(input) || partner_of(run.path, run_prefix, measurement_prefix)) {
    parse_run_csv(input, run);
    const auto partner = partner_of(run.path, run_prefix, measurement_prefix);
    if (!partner) {
      input.refuse(0, "its measurement file is not beside it",
                   {"keep run_NAME.csv and measurement_NAME.csv in one folder"});
    }
    run.path = *partner;
    parse_measurement_csv(read_input(run.path), run);
  } else {
    if (const auto partner = partner_of(run.path, measurement_prefix, run_prefix)) {
      parse_run_csv(read_input(*partner), run);
    } else {
      run.notes.push_back(input.name + " has no run file beside it, so its host and settings are unknown.");
      run.date_problem = input.name + ": without its run file, the run's start and end are unknown";
    }
    parse_measurement_csv(input, run);
    // Only the suite counts verified bytes, and its figures need their margin even without the run file.
    if (run.info.config_params.empty() && !run.records.empty() && run.records[0].find("verified_bytes")) {
      run.origin = Origin::suite;
    }
  }
  run.name = run.path.stem().string().substr(
      is_named(run.path, measurement_prefix, ".csv") ? measurement_prefix.size() : 0);
  require_figures(run);
  note_gaps(run);
  return run;
}

}  // namespace readbench
