#include "cli/inspect/inspection_output.hpp"

#include "base/document.hpp"
#include "base/files.hpp"
#include "cli/output.hpp"
#include "cli/version.hpp"
#include "inspect/inspection_data.hpp"
#include "inspect/wording.hpp"
#include "report/report.hpp"

namespace readbench {

Flags inspection_flags() {
  return joined({answer_form_flags(),
                 {{"--html", "FILE", "Also write a page, with a timeline around the worst readback"},
                  {"--out", "DIR", "Also write the two CSV files there, for compare and check"},
                  {"--name", "NAME", "Names those files, in place of the time"}}});
}

InspectionOutput::InspectionOutput(std::string command, const Arguments& arguments, std::string trace)
    : command_(std::move(command)),
      trace_(std::move(trace)),
      form_(answer_form(arguments)),
      page_(arguments.text("--html")),
      run_{.start = timestamp_now(), .end = timestamp_now()} {
  if (page_) {
    // A recording is no input, and does not exist yet.
    std::error_code ignored;
    if (std::filesystem::weakly_canonical(std::filesystem::absolute(*page_, ignored), ignored) ==
        std::filesystem::weakly_canonical(std::filesystem::absolute(trace_, ignored), ignored)) {
      throw UsageError("the page would replace the trace " + printable(trace_), {"name it FILE.html"});
    }
    require_writable(*page_);
    require_report_page();
  }
  if (const auto folder = arguments.text("--out")) {
    results_.emplace(*folder, arguments.text("--name"), run_);
  } else if (arguments.has("--name")) {
    log_warning(no_effect("--name", "the files of --out"));
  }
}

void InspectionOutput::save(const inspect::Timeline& timeline, const inspect::Inspection& inspection) {
  if (results_ && !inspection.cut_short.empty()) {
    throw Failure("no result files were written, since part of a run would pass a gate as a faster one. " +
                      printable(inspection.cut_short),
                  {"record the whole run, or leave --out out"});
  }
  if (results_) {
    run_.end = timestamp_now();
    run_.config_params = inspect::inspection_config(inspection, command_, version, commit);
    for (const auto& rows : inspect::inspection_rows(inspection, run_.start)) results_->add(rows);
    results_->save(run_);
    log_note("saved " + printable(results_->measurement_path().string()));
  }
  if (page_) {
    const auto name = std::filesystem::path(trace_).filename().string();
    replace_file(*page_, page_showing(inspect::inspection_page_data(timeline, inspection, name)));
    log_note("saved " + printable(*page_));
  }
}

std::string InspectionOutput::answer(const inspect::Inspection& inspection) const {
  if (form_ == AnswerForm::json) return inspect::inspection_json(inspection, command_, trace_);
  const auto document = inspect::inspection_document(inspection, trace_);
  return form_ == AnswerForm::markdown ? document.markdown() : document.text();
}

}  // namespace readbench
