#include "results/result_files.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "results/csv_writer.hpp"

namespace readbench {

ResultFiles::ResultFiles(const std::filesystem::path& folder, const std::optional<std::string>& name,
                         const RunInfo& run)
    : measurement_text_(measurement_csv_header) {
  if (name && (name->empty() || name->size() > 200 || name->find('/') != std::string::npos)) {
    throw UsageError("'" + *name + "' cannot be part of a file's name",
                     {"give a name of 1 to 200 characters without a slash; the folder is set apart"});
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw UsageError("cannot create the folder '" + folder.string() + "' for results: " + error.message(),
                     {"choose a folder that you may write to"});
  }
  try {
    const auto stem = name.value_or(format_timestamp(run.start));
    for (int attempt = 1; !claim(folder, attempt == 1 ? stem : stem + "_" + std::to_string(attempt), run);
         ++attempt) {
      if (name) {
        throw UsageError("a run named '" + stem + "' is already in " + folder.string(),
                         {"choose another name or folder, or remove that run's two files"});
      }
    }
  } catch (const Failure& failure) {
    throw UsageError(failure.what(), failure.hints());
  }
}

ResultFiles::~ResultFiles() {
  if (saved_) return;
  std::error_code ignored;
  std::filesystem::remove(run_path_, ignored);
  std::filesystem::remove(measurement_path_, ignored);
}

// The run file comes second, so that whoever finds one also finds its measurements.
bool ResultFiles::claim(const std::filesystem::path& folder, const std::string& name, const RunInfo& run) {
  run_path_ = folder / ("run_" + name + ".csv");
  measurement_path_ = folder / ("measurement_" + name + ".csv");
  if (!create_file(measurement_path_, measurement_text_)) return false;
  std::error_code ignored;
  try {
    if (create_file(run_path_, run_csv(run))) return true;
  } catch (const Failure&) {
    std::filesystem::remove(measurement_path_, ignored);
    throw;
  }
  std::filesystem::remove(measurement_path_, ignored);
  return false;
}

void ResultFiles::add(const StepRows& record) { measurement_text_ += measurement_csv_rows(record); }

void ResultFiles::clear() { measurement_text_ = measurement_csv_header; }

void ResultFiles::save(const RunInfo& run) {
  replace_file(measurement_path_, measurement_text_);
  saved_ = true;
  replace_file(run_path_, run_csv(run));
}

}  // namespace readbench
