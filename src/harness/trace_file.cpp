#include "harness/trace_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/json.hpp"

namespace readbench {

void SpanRecorder::begin(zones::Track track, const char* name) {
  if (also_ != nullptr) also_->begin(track, name);
  Lane& lane = lanes_[static_cast<std::size_t>(track)];
  lane.open.push_back(lane.spans.size());
  lane.spans.push_back({name, steady_now(), {}});
}

void SpanRecorder::end(zones::Track track) {
  Lane& lane = lanes_[static_cast<std::size_t>(track)];
  lane.spans[lane.open.back()].end = steady_now();
  lane.open.pop_back();
  if (also_ != nullptr) also_->end(track);
}

void SpanRecorder::clear() {
  for (auto& lane : lanes_) lane.spans.clear();
}

TrackSpans SpanRecorder::spans() const { return {lanes_[0].spans, lanes_[1].spans, lanes_[2].spans}; }

std::string chrome_trace(const std::vector<TracedCase>& cases) {
  // The format counts in microseconds. Three decimals keep every nanosecond, and so the nesting.
  const auto micro = [](Nanoseconds time) {
    return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
  };
  const auto label = [](const char* kind, std::size_t process, std::size_t thread, const std::string& name) {
    return to_text(
        {{"ph", "M"}, {"name", kind}, {"pid", process}, {"tid", thread}, {"args", {{"name", name}}}});
  };
  std::vector<std::string> events;
  Json costs = Json::array();
  std::size_t process = 0;
  std::size_t thread = 0;
  for (const auto& traced : cases) {
    events.push_back(label("process_name", ++process, thread + 1, traced.name));
    costs.push_back({{"case", traced.name},
                     {"traced_s", traced.traced_seconds},
                     {"untraced_s", traced.untraced_seconds}});
    auto zero = Nanoseconds::max();
    for (const auto& spans : traced.tracks) zero = spans.empty() ? zero : std::min(zero, spans.front().start);
    for (std::size_t track = 0; track < traced.tracks.size(); ++track) {
      events.push_back(
          label("thread_name", process, ++thread, track_names(static_cast<zones::Track>(track))));
      for (const auto& span : traced.tracks[track]) {
        events.push_back(
            fmt::format(R"({{"ph":"X","cat":"readbench","name":"{}","pid":{},"tid":{},"ts":{},"dur":{}}})",
                        span.name, process, thread, micro(span.start - zero), micro(span.end - span.start)));
      }
    }
  }
  return fmt::format("{{\"displayTimeUnit\":\"ns\",\"otherData\":{},\"traceEvents\":[\n{}\n]}}\n",
                     to_text({{"tracing_cost", costs}}), fmt::join(events, ",\n"));
}

}  // namespace readbench
