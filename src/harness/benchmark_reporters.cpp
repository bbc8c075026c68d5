#include "harness/benchmark_reporters.hpp"

#include <cmath>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "base/units.hpp"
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

// The few counters that fit on a line; the result files have them all. The library would put a prefix of its
// own after each, as in moved(GB/s)=51.2147u.
std::string figures_text(const benchmark::BenchmarkReporter::Run& run) {
  const bool relative = run.run_type == benchmark::BenchmarkReporter::Run::RT_Aggregate &&
                        run.aggregate_unit == benchmark::kPercentage;
  std::vector<std::string> figures;
  for (const std::string name :
       {"moved(GB/s)", "useful(GB/s)", "total(GB/s)", "to_host(GB/s)", "to_device(GB/s)", "overlap",
        "time_p99(s)", "load_time(s)", "enqueue_time(s)", "release_time(s)", "commands", "samples"}) {
    const auto found = run.counters.find(name);
    if (found == run.counters.end()) continue;
    const double value = found->second.value;
    if (relative) {
      figures.push_back(name + "=" + format_figure(100 * value) + "%");
    } else if (name.ends_with("(s)")) {
      figures.push_back(name.substr(0, name.size() - 3) + "=" + format_seconds(value));
    } else {
      const bool whole = value >= 0 && value == std::floor(value);
      figures.push_back(name + "=" +
                        (whole ? format_count(static_cast<std::size_t>(value)) : format_figure(value)));
    }
  }
  return join(figures, "  ");
}

class BriefReporter : public benchmark::ConsoleReporter {
 public:
  BriefReporter() : ConsoleReporter(OO_None) {}

  // The stock preamble warns of a debug build of the library, which times nothing here.
  bool ReportContext(const Context& context) override {
    name_field_width_ = context.name_field_width - benchmark_name_suffix.size();
    return true;
  }

  void ReportRuns(const std::vector<Run>& all) override {
    auto runs = all;
    std::erase_if(runs, [](const Run& run) { return message_of(run) == not_run; });
    for (auto& run : runs) {
      run.run_name.iterations.clear();
      run.run_name.time_type.clear();
      run.report_label = figures_text(run);
      run.counters.clear();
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
