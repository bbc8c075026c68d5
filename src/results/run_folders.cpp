#include "results/run_folders.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/formats.hpp"

namespace readbench {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const fs::path& folder, std::error_code& error) {
  std::vector<fs::path> files;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_regular_file(ignored)) files.push_back(entry->path());
  }
  return files;
}

// What a run file says of its run, which is nothing if it is damaged.
Run heading_of(const fs::path& file) {
  Run run{.path = file};
  try {
    if (is_named(file, run_prefix, ".csv")) parse_run_csv(read_input(file), run);
  } catch (const UsageError&) {
    run.info.start = {};
  }
  return run;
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
    if (is_named(file, run_prefix, ".csv"))
      return has_partner(file, run_prefix, measurement_prefix) || heading_of(file).info.start != Timestamp{};
    return is_named(file, measurement_prefix, ".csv") && !has_partner(file, measurement_prefix, run_prefix);
  });
  if (!runs.empty()) return runs;
  std::ranges::copy_if(files, std::back_inserter(runs), [](const fs::path& file) {
    return is_named(file, "", ".json") && !is_named(file, "complete_run_", "");
  });
  return runs;
}

// A copy or a checkout changes a file's time, so that only breaks ties and stands in for an unreadable date.
std::vector<fs::path> oldest_first(const fs::path& folder, std::vector<fs::path> files) {
  if (files.empty()) {
    Input{folder.string()}.refuse(
        0, "the folder holds no run",
        {"a run is run_NAME.csv with measurement_NAME.csv, or a Google Benchmark JSON file",
         "for runs in the folders below it, name one of those, or give `report` and `check` --all"});
  }
  std::vector<std::tuple<Timestamp, fs::file_time_type, fs::path>> ages;
  for (auto& file : files) {
    std::error_code ignored;
    const auto written = fs::last_write_time(file, ignored);
    auto date = heading_of(file).info.start;
    if (date == Timestamp{})
      date = std::chrono::floor<std::chrono::seconds>(std::chrono::file_clock::to_sys(written));
    ages.emplace_back(date, written, std::move(file));
  }
  std::ranges::sort(ages);
  std::ranges::transform(ages, files.begin(), [](const auto& age) { return std::get<fs::path>(age); });
  return files;
}

// The newest runs that could be read.
class SoundRuns {
 public:
  void add(const Run& run) {
    for (const auto& host : {host_name(run), std::string()})
      starts_[host] = std::max(starts_[host], run.info.start);
    ++counts_[host_name(run)];
    for (const auto& folder : {run.path.parent_path(), fs::path()}) {
      auto& last = last_files_[folder];
      if (strverscmp(last.c_str(), run.path.c_str()) < 0) last = run.path;
    }
  }

  // A rented host never runs again, so any later run follows its only one. Without a date, names tell the
  // order, since a checkout gives all files one time.
  [[nodiscard]] bool follow(const Run& damaged) {
    if (damaged.info.start != Timestamp{})
      return starts_[counts_[host_name(damaged)] > 1 ? host_name(damaged) : ""] > damaged.info.start;
    const auto file = partner_of(damaged.path, run_prefix, measurement_prefix).value_or(damaged.path);
    const auto& last = last_files_[last_files_.contains(file.parent_path()) ? file.parent_path() : ""];
    return strverscmp(last.c_str(), file.c_str()) > 0;
  }

 private:
  std::map<std::string, Timestamp> starts_;  // by host, and under "" of any
  std::map<std::string, std::size_t> counts_;
  std::map<fs::path, fs::path> last_files_;  // by folder, and under "" of any
};

}  // namespace

bool is_named(const fs::path& path, std::string_view prefix, std::string_view extension) {
  const auto name = lower(path.filename().string());
  return name.starts_with(prefix) && name.ends_with(extension) && !name.starts_with('.');
}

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

std::vector<fs::path> list_runs(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {path};
  return oldest_first(path, runs_in(path));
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
  return oldest_first(path, std::move(files));
}

std::vector<UnreadRun> read_all_runs(std::span<const std::string> paths,
                                     const std::function<void(Run)>& visit) {
  std::vector<UnreadRun> unread;
  std::vector<std::pair<std::size_t, fs::path>> damaged;
  std::set<fs::path> seen;
  SoundRuns sound;
  for (const auto& path : paths) {
    for (const auto& file : find_runs(path)) {
      try {
        auto run = read_run(file);
        if (std::error_code ignored; !seen.insert(fs::weakly_canonical(run.path, ignored)).second) continue;
        sound.add(run);
        visit(std::move(run));
      } catch (const UsageError& error) {
        if (file == path) throw;
        if (dynamic_cast<const NotARun*>(&error) == nullptr) damaged.emplace_back(unread.size(), file);
        unread.push_back({error.what()});
      }
    }
  }
  if (seen.empty()) throw UsageError("no run could be read", {unread.at(0).cause});
  for (const auto& [place, file] : damaged) unread[place].is_newest = !sound.follow(heading_of(file));
  return unread;
}

}  // namespace readbench
