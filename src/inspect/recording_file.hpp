// The file that `record` saves its trace in. Recordings that run at once each get their own.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "inspect/timeline.hpp"

namespace readbench::inspect {

class RecordingFile {
 public:
  // Only a file that the user names is ever replaced. Throws UsageError if it cannot be written.
  explicit RecordingFile(const std::optional<std::filesystem::path>& named);

  // The name that it gets unless another process takes it first.
  [[nodiscard]] std::filesystem::path likely_path() const;

  struct Saved {
    std::filesystem::path path;
    bool too_large = false;  // for read_trace
  };

  // With gzip where the name ends in .gz. Throws Failure, and leaves any old file.
  [[nodiscard]] Saved save(const Timeline& timeline) const;

  // For a run without a trace: renames the file that it would have replaced, and returns the new name.
  [[nodiscard]] std::optional<std::filesystem::path> set_older_aside() const;

 private:
  [[nodiscard]] std::filesystem::path write(std::string_view bytes) const;
  [[nodiscard]] bool older_is_untouched() const;

  std::filesystem::path path_;
  std::optional<std::filesystem::file_time_type> older_;  // when the file to replace was written
};

}  // namespace readbench::inspect
