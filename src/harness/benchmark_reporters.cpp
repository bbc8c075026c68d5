#include "harness/benchmark_reporters.hpp"

#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "harness/name_filter.hpp"
#include "results/encoding.hpp"

namespace readbench {
namespace {

// The field changed its name in version 1.8.
template <class Run>
const std::string& message_of(const Run& run) {
  if constexpr (requires { run.skip_message; }) {
    return run.skip_message;
  } else {
    return run.error_message;
  }
}

// Shows the few counters that fit on a line. The result files have them all.
class BriefReporter : public benchmark::ConsoleReporter {
 public:
  BriefReporter() : ConsoleReporter(OO_None) {}

  // The stock preamble warns of a debug build of the library, which times nothing here.
  bool ReportContext(const Context& context) override {
    name_field_width_ = context.name_field_width - benchmark_name_suffix.size();
    return true;
  }

  void ReportRuns(const std::vector<Run>& all) override {
    static const std::set<std::string> shown{"moved(GB/s)", "useful(GB/s)", "total(GB/s)", "commands",
                                             "samples"};
    auto runs = all;
    std::erase_if(runs, [](const Run& run) { return message_of(run) == not_run; });
    for (auto& run : runs) {
      run.run_name.iterations.clear();
      run.run_name.time_type.clear();
      std::erase_if(run.counters, [](const auto& counter) { return !shown.contains(counter.first); });
    }
    ConsoleReporter::ReportRuns(runs);
  }
};

class RedirectedReporter : public benchmark::BenchmarkReporter {
 public:
  RedirectedReporter(std::unique_ptr<BenchmarkReporter> format, std::function<void(std::string_view)> write)
      : format_(std::move(format)), write_(std::move(write)) {
    format_->SetOutputStream(&text_);
  }

  bool ReportContext(const Context& context) override {
    const bool accepted = format_->ReportContext(context);
    pass_on();
    return accepted;
  }

  // The library's CPU time would cover all the samples and their preparation. The pinned thread's is the time
  // itself.
  void ReportRuns(const std::vector<Run>& all) override {
    auto runs = all;
    for (auto& run : runs) run.cpu_accumulated_time = run.real_accumulated_time;
    format_->ReportRuns(runs);
    pass_on();
  }

  void Finalize() override {
    format_->Finalize();
    pass_on();
  }

 private:
  void pass_on() {
    write_(valid_utf8(text_.str()));
    text_.str("");
  }

  std::ostringstream text_;
  std::unique_ptr<BenchmarkReporter> format_;
  std::function<void(std::string_view)> write_;
};

}  // namespace

std::unique_ptr<benchmark::BenchmarkReporter> make_reporter(bool json,
                                                            std::function<void(std::string_view)> write) {
  if (json)
    return std::make_unique<RedirectedReporter>(std::make_unique<benchmark::JSONReporter>(),
                                                std::move(write));
  return std::make_unique<RedirectedReporter>(std::make_unique<BriefReporter>(), std::move(write));
}

}  // namespace readbench
