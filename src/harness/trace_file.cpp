#include "harness/trace_file.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "inspect/chrome_trace_writer.hpp"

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
  ChromeTraceWriter writer;
  Json costs = Json::array();
  std::size_t processes = 0;
  std::size_t threads = 0;
  for (const auto& traced : cases) {
    const auto process = std::to_string(++processes);
    writer.name_process({process, std::to_string(threads + 1)}, traced.name);
    costs.push_back({{"case", traced.name},
                     {"traced_s", traced.traced_seconds},
                     {"untraced_s", traced.untraced_seconds}});
    auto zero = Nanoseconds::max();
    for (const auto& spans : traced.tracks) zero = spans.empty() ? zero : std::min(zero, spans.front().start);
    for (std::size_t track = 0; track < traced.tracks.size(); ++track) {
      const auto thread = std::to_string(++threads);
      writer.name_thread({process, thread}, track_names(static_cast<zones::Track>(track)));
      for (const auto& span : traced.tracks[track])
        writer.add_span("readbench", span.name, {process, thread}, span.start - zero, span.end - span.start);
    }
  }
  return std::move(writer).finish({{"tracing_cost", costs}});
}

}  // namespace readbench
