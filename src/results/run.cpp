#include "results/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>
#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/formats.hpp"

namespace readbench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view run_prefix = "run_";
constexpr std::string_view measurement_prefix = "measurement_";

bool is_named(const fs::path& path, std::string_view prefix, std::string_view extension) {
  const auto name = lower(path.filename().string());
  return name.starts_with(prefix) && name.ends_with(extension) && !name.starts_with('.');
}

std::vector<fs::path> files_in(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> files;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_regular_file(ignored)) files.push_back(entry->path());
  }
  return files;
}

// The other file of the pair, in any letter case.
std::optional<fs::path> partner_of(const fs::path& path, std::string_view own, std::string_view other) {
  if (!is_named(path, own, "")) return {};
  const auto name = std::string(other) + path.filename().string().substr(own.size());
  std::error_code ignored;
  if (auto exact = path.parent_path() / name; fs::exists(exact, ignored)) return exact;
  for (const auto& file : files_in(path.has_parent_path() ? path.parent_path() : ".", ignored)) {
    if (lower(file.filename().string()) == lower(name)) return file;
  }
  return {};
}

Input read_for(Run& run, const fs::path& path) {
  auto input = read_input(path);
  run.notes.insert(run.notes.end(), input.notes.begin(), input.notes.end());
  return input;
}

// A file of each run directly in `folder`: its CSV pairs, or without any, its JSON files.
std::vector<fs::path> runs_in(const fs::path& folder) {
  std::error_code error;
  const auto files = files_in(folder, error);
  if (error)
    Input{folder.string()}.refuse(0, "cannot list it: " + error.message(), {"check its permissions"});
  std::set<std::string> names;
  for (const auto& file : files) names.insert(lower(file.filename().string()));
  const auto has_partner = [&](const fs::path& file, std::string_view own, std::string_view other) {
    return names.contains(std::string(other) + lower(file.filename().string().substr(own.size())));
  };
  std::vector<fs::path> runs;
  std::ranges::copy_if(files, std::back_inserter(runs), [&](const fs::path& file) {
    if (is_named(file, run_prefix, ".csv")) return has_partner(file, run_prefix, measurement_prefix);
    return is_named(file, measurement_prefix, ".csv") && !has_partner(file, measurement_prefix, run_prefix);
  });
  if (!runs.empty()) return runs;
  std::ranges::copy_if(files, std::back_inserter(runs), [](const fs::path& file) {
    return is_named(file, "", ".json") && !is_named(file, "complete_run_", "");
  });
  return runs;
}

Timestamp start_of(const fs::path& file) {
  Run run;
  if (is_named(file, run_prefix, ".csv")) parse_run_csv(read_input(file), run);
  return run.info.start;
}

// A copy or a checkout changes a file's time, so that only breaks ties and stands in for an unreadable date.
std::vector<fs::path> oldest_first(const fs::path& folder, std::vector<fs::path> files,
                                   Timestamp (*date_of)(const fs::path&)) {
  if (files.empty()) {
    Input{folder.string()}.refuse(
        0, "the folder holds no run",
        {"a run is run_NAME.csv with measurement_NAME.csv, or a Google Benchmark JSON file"});
  }
  std::vector<std::tuple<Timestamp, fs::file_time_type, fs::path>> ages;
  for (auto& file : files) {
    std::error_code ignored;
    const auto written = fs::last_write_time(file, ignored);
    auto date = date_of(file);
    if (date == Timestamp{})
      date = std::chrono::floor<std::chrono::seconds>(std::chrono::file_clock::to_sys(written));
    ages.emplace_back(date, written, std::move(file));
  }
  std::ranges::sort(ages);
  std::ranges::transform(ages, files.begin(), [](const auto& age) { return std::get<fs::path>(age); });
  return files;
}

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

std::vector<fs::path> list_runs(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {path};
  return oldest_first(path, runs_in(path), start_of);
}

std::vector<fs::path> find_runs(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  auto files = runs_in(path);
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!is_named(entry->path(), "", "")) {
      entry.disable_recursion_pending();
    } else if (std::error_code ignored; entry->is_directory(ignored) && !entry->is_symlink(ignored)) {
      std::ranges::move(runs_in(entry->path()), std::back_inserter(files));
    }
  }
  if (error)
    Input{path.string()}.refuse(0, "cannot search it: " + error.message(), {"check its permissions"});
  // Whoever reads a damaged run reports it.
  return oldest_first(path, std::move(files), [](const fs::path& file) {
    try {
      return start_of(file);
    } catch (const UsageError&) {
      return Timestamp{};
    }
  });
}

Run read_run(const fs::path& path) {
  Run run{.path = list_runs(path).back()};
  auto input = read_for(run, run.path);
  if (trim(input.text).starts_with('{') || is_named(run.path, "", ".json")) {
    parse_benchmark_json(std::move(input), run);
  } else if (is_run_csv(input) || partner_of(run.path, run_prefix, measurement_prefix)) {
    parse_run_csv(input, run);
    const auto partner = partner_of(run.path, run_prefix, measurement_prefix);
    if (!partner) {
      input.refuse(0, "its measurement file is not beside it",
                   {"keep run_NAME.csv and measurement_NAME.csv in one folder"});
    }
    run.path = *partner;
    parse_measurement_csv(read_for(run, run.path), run);
  } else {
    if (const auto partner = partner_of(run.path, measurement_prefix, run_prefix)) {
      parse_run_csv(read_for(run, *partner), run);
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
