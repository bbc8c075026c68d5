// Finds the runs in folders. Every function here throws UsageError for a folder that holds none.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "results/run.hpp"

namespace readbench {

inline constexpr std::string_view run_prefix = "run_";
inline constexpr std::string_view measurement_prefix = "measurement_";

// In any letter case. A hidden file has no name.
bool is_named(const std::filesystem::path& path, std::string_view prefix, std::string_view extension);

// The other file of a CSV pair, whose name has the prefix `other` in place of `own`.
std::optional<std::filesystem::path> partner_of(const std::filesystem::path& path, std::string_view own,
                                                std::string_view other);

// A file of each run in a folder, oldest first: its CSV pairs, or without any, its JSON files. Any other path
// stands for itself.
std::vector<std::filesystem::path> list_runs(const std::filesystem::path& path);

// The same for a folder and every folder below it, but for hidden ones and links.
std::vector<std::filesystem::path> find_runs(const std::filesystem::path& path);

// A file that was found in a folder, and could not be read.
struct UnreadRun {
  std::string cause;       // starts with the file's path
  bool is_newest = false;  // it is a damaged run, and no sound one has followed it
};

// Visits each run that find_runs gives, once. Throws UsageError for a damaged one that `paths` name, and if
// none can be read.
std::vector<UnreadRun> read_all_runs(std::span<const std::string> paths,
                                     const std::function<void(Run)>& visit);

}  // namespace readbench
