// The outputs that `inspect` and `record` share.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "cli/command.hpp"
#include "inspect/inspection.hpp"
#include "results/result_files.hpp"

namespace readbench {

Flags inspection_flags();

class InspectionOutput {
 public:
  // Claims the files, so that a bad flag is refused before the work. Throws UsageError.
  InspectionOutput(std::string command, const Arguments& arguments, std::string trace);

  [[nodiscard]] AnswerForm form() const { return form_; }
  [[nodiscard]] bool has_files() const { return page_ || results_; }

  // A recording's name is settled only when it is saved.
  void set_trace(std::string trace) { trace_ = std::move(trace); }

  // Writes the page and the result files that were asked for.
  void save(const inspect::Timeline& timeline, const inspect::Inspection& inspection);

  [[nodiscard]] std::string answer(const inspect::Inspection& inspection) const;

 private:
  std::string command_;
  std::string trace_;
  AnswerForm form_;
  std::optional<std::string> page_;
  RunInfo run_;
  std::optional<ResultFiles> results_;
};

}  // namespace readbench
