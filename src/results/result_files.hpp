// One run's pair of CSV files. Both are valid at every moment, and no other run's files are touched.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "results/step_rows.hpp"

namespace readbench {

class ResultFiles {
 public:
  // Claims run_<name>.csv and measurement_<name>.csv in `folder`, which it creates. Without a name it takes
  // the run's start, with a suffix if that is taken. Throws UsageError for a taken name or an unwritable
  // folder.
  ResultFiles(const std::filesystem::path& folder, const std::optional<std::string>& name,
              const RunInfo& run);

  // Gives the names back if nothing was ever saved.
  ~ResultFiles();
  ResultFiles(const ResultFiles&) = delete;
  ResultFiles& operator=(const ResultFiles&) = delete;

  void add(const StepRows& record);

  // Forgets what was added. The files keep it until the next save.
  void clear();

  // Replaces both files with everything added so far. Throws Failure, and leaves the last saved rows.
  void save(const RunInfo& run);

  [[nodiscard]] const std::filesystem::path& run_path() const { return run_path_; }
  [[nodiscard]] const std::filesystem::path& measurement_path() const { return measurement_path_; }

 private:
  bool claim(const std::filesystem::path& folder, const std::string& name, const RunInfo& run);

  std::filesystem::path run_path_;
  std::filesystem::path measurement_path_;
  std::string measurement_text_;
  bool saved_ = false;
};

}  // namespace readbench
