#include "harness/trace_pass.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "dispatch/backends/loader.hpp"
#include "harness/sampler.hpp"

namespace readbench {
namespace {

struct ActiveSink {
  explicit ActiveSink(zones::Sink* sink) { set_trace_sink(sink); }
  ~ActiveSink() { set_trace_sink(nullptr); }
  ActiveSink(const ActiveSink&) = delete;
  ActiveSink& operator=(const ActiveSink&) = delete;
};

}  // namespace

TracePass::TracePass(std::filesystem::path file, std::function<bool(const std::string&)> wanted)
    : file_(std::move(file)), wanted_(std::move(wanted)) {
  require_writable(file_);
#ifdef READBENCH_TRACY
  tracy_ = make_tracy_sink();
#endif
}

void TracePass::trace(const std::string& name, Operation& operation) {
  if (!wanted_(name) || std::ranges::count(cases_, name, &TracedCase::name) != 0) return;
  Clock clock;
  const auto start = clock.now();
  SpanRecorder recorder(tracy_.get());
  const auto time_with = [&](zones::Sink* sink) {
    operation.prepare();
    const ActiveSink active(sink);
    return ratio_of(time_runs(operation, 1, clock).seconds, operation.batch);
  };

  std::vector<double> traced;
  std::vector<double> untraced;
  do {
    untraced.push_back(time_with(nullptr));
    recorder.clear();
    traced.push_back(time_with(&recorder));
  } while (traced.size() < 2 || (traced.size() < 9 && clock.now() - start < std::chrono::milliseconds(100)));
  operation.verify();
  operation.release();
  cases_.push_back({name, recorder.spans(), median(traced), median(untraced)});
  spent_ += clock.now() - start;
}

std::string TracePass::save() const {
  std::size_t spans = 0;
  std::vector<double> costs;
  for (const auto& traced : cases_) {
    for (const auto& track : traced.tracks) spans += track.size();
    costs.push_back(traced.traced_seconds / traced.untraced_seconds);
  }
  if (spans == 0) {
    throw Failure("the trace has no spans, so " + file_.string() + " was not written",
                  {"--trace-filter must match a case that is measured; the results were saved"});
  }
  replace_file(file_, chrome_trace(cases_));
  return fmt::format(
      "{} holds {} of {}. Tracing cost {} in all; a traced run took {:.2f}x an untraced one (at worst "
      "{:.2f}x)",
      file_.string(), counted(spans, "span"), counted(cases_.size(), "case"),
      format_seconds(to_seconds(spent_)), median(costs), std::ranges::max(costs));
}

}  // namespace readbench
