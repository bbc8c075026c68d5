#include "inspect/chrome_trace_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <utility>

namespace readbench {

// The format counts in microseconds. Three decimals keep every nanosecond, and so the nesting.
void ChromeTraceWriter::add_span(std::string_view category, std::string_view name, Track track,
                                 std::chrono::nanoseconds start, std::chrono::nanoseconds length) {
  begin_event("X", name, track);
  fmt::format_to(std::back_inserter(text_), R"(,"cat":"{}","ts":{}.{:03},"dur":{}.{:03})", category,
                 start.count() / 1000, start.count() % 1000, length.count() / 1000, length.count() % 1000);
}

void ChromeTraceWriter::add_number(std::string_view key, std::uint64_t value) {
  begin_argument(key);
  text_ += std::to_string(value);
}

void ChromeTraceWriter::add_text(std::string_view key, std::string_view value) {
  begin_argument(key);
  write_text(value);
}

void ChromeTraceWriter::add_number_or_text(std::string_view key, std::string_view value) {
  begin_argument(key);
  write_number_or_text(value);
}

void ChromeTraceWriter::add_flag(std::string_view key) {
  begin_argument(key);
  text_ += "true";
}

std::string ChromeTraceWriter::finish(const Json& other_data) && {
  text_.append(event_end_).append("\n]");
  if (!other_data.is_null()) text_ += R"(,"otherData":)" + json_line(other_data);
  return std::move(text_ += "}\n");
}

void ChromeTraceWriter::begin_event(std::string_view phase, std::string_view name, Track track) {
  if (!event_end_.empty()) text_.append(event_end_).append(",");
  event_end_ = "}";
  text_.append("\n{\"ph\":\"").append(phase).append(R"(","name":)");
  write_text(name);
  text_ += R"(,"pid":)";
  write_number_or_text(track.process);
  text_ += R"(,"tid":)";
  write_number_or_text(track.thread);
}

void ChromeTraceWriter::add_name(std::string_view kind, Track track, std::string_view name) {
  begin_event("M", kind, track);
  add_text("name", name);
}

void ChromeTraceWriter::begin_argument(std::string_view key) {
  const bool is_first = std::exchange(event_end_, "}}") == "}";
  text_.append(is_first ? R"(,"args":{")" : ",\"").append(key).append("\":");
}

void ChromeTraceWriter::write_text(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    text_.append("\"").append(text).append("\"");
  } else {
    text_ += json_line(text);
  }
}

void ChromeTraceWriter::write_number_or_text(std::string_view text) {
  const bool is_number = !text.empty() && text.size() < 10 && (text == "0" || text.front() != '0') &&
                         text.find_first_not_of("0123456789") == std::string_view::npos;
  if (is_number) {
    text_ += text;
  } else {
    write_text(text);
  }
}

}  // namespace readbench
