// Writes Chrome's JSON trace format, which Perfetto opens. A trace may have millions of events, so each goes
// straight into the text.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "results/json_text.hpp"

namespace readbench {

class ChromeTraceWriter {
 public:
  // Viewers want numbers for these, and a text that spells one is written as one.
  struct Track {
    std::string_view process;
    std::string_view thread;
  };

  // Neither time may be negative.
  void add_span(std::string_view category, std::string_view name, Track track, std::chrono::nanoseconds start,
                std::chrono::nanoseconds length);
  void name_process(Track track, std::string_view name) { add_name("process_name", track, name); }
  void name_thread(Track track, std::string_view name) { add_name("thread_name", track, name); }

  // These add to the `args` of the last span.
  void add_number(std::string_view key, std::uint64_t value);
  void add_text(std::string_view key, std::string_view value);
  void add_number_or_text(std::string_view key, std::string_view value);
  void add_flag(std::string_view key);

  // The whole file. Unless it is null, `other_data` is written beside the events.
  [[nodiscard]] std::string finish(const Json& other_data) &&;

 private:
  void begin_event(std::string_view phase, std::string_view name, Track track);
  void add_name(std::string_view kind, Track track, std::string_view name);
  void begin_argument(std::string_view key);
  void write_text(std::string_view text);
  void write_number_or_text(std::string_view text);

  std::string text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
  std::string_view event_end_;  // the braces that are still open
};

}  // namespace readbench
