#include "inspect/chrome_events.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "base/units.hpp"

namespace readbench::inspect {
namespace {

constexpr std::array<std::string_view, static_cast<std::size_t>(Field::none)> field_keys{
    "ph",
    "cat",
    "name",
    "pid",
    "tid",
    "ts",
    "dur",
    "correlation",
    "device",
    "stream",
    "bytes",
    "size",
    "kind",
    "wait_on_stream",
    "wait_on_cuda_event_record_corr_id",
    "caller",
    "location",
    "after",
    "blocking",
    "buffer",
    "offset",
    "rows",
    "pitch",
    "faulted_bytes"};

Field find_field(std::string_view key, Field first, Field last) {
  const auto* end = field_keys.begin() + static_cast<std::size_t>(last);
  const auto* found = std::find(field_keys.begin() + static_cast<std::size_t>(first), end, key);
  return found == end ? Field::none : static_cast<Field>(found - field_keys.begin());
}

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

// Microseconds since 1970 leave a double no digits for the fraction, so the two parts are read apart.
std::optional<Time> from_microseconds(std::string_view text) {
  constexpr Time most = max_time / 1000 - 1;
  const auto value = whole_text_as<double>(text);
  if (!value || !(std::abs(*value) < static_cast<double>(most))) return {};
  const auto point = std::min(text.find('.'), text.size());
  const auto whole = whole_text_as<Time>(text.substr(0, point));
  if (!whole || *value < 0 || text.find_first_of("eE") != std::string_view::npos)
    return std::llround(*value * 1000);
  return *whole * 1000 + std::llround(whole_text_as<double>(text.substr(point)).value_or(0) * 1000);
}

// RapidJSON chose the names in these two classes.
// NOLINTBEGIN(readability-identifier-naming)
class EventHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, EventHandler> {
 public:
  explicit EventHandler(const std::function<void(const ChromeEvent&)>& visit) : visit_(visit) {}

  bool Default() { return String("", 0, false); }
  bool Bool(bool value) { return String(value ? "1" : "0", 1, false); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool copy) { return String(text, size, copy); }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    ++tokens;
    if (field_ != Field::none) {
      event_.values[static_cast<std::size_t>(field_)].assign(text, size);
      event_.present.set(static_cast<std::size_t>(field_));
    }
    field_ = Field::none;
    return true;
  }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    const std::string_view key(text, size);
    field_ = Field::none;
    if (depth_ == 1) events_follow_ = key == "traceEvents";
    if (list_depth_ == 0) return true;
    if (depth_ == list_depth_ + 1) {
      in_args_ = key == "args";
      field_ = find_field(key, Field::ph, Field::correlation);
    } else if (depth_ == list_depth_ + 2 && in_args_) {
      field_ = find_field(key, Field::correlation, Field::none);
    }
    return true;
  }

  bool StartObject() { return descend(); }
  bool EndObject(rapidjson::SizeType /*members*/) {
    if (--depth_ != list_depth_ || list_depth_ == 0) return true;
    ++whole_events;
    found_events = found_events || !event_[Field::ph].empty();
    end_event();
    return true;
  }

  // The events are the member traceEvents, or in the older form the whole file.
  bool StartArray() {
    if (depth_ == 0 || (depth_ == 1 && events_follow_)) list_depth_ = depth_ + 1;
    found_events = found_events || list_depth_ == 2;
    return descend();
  }
  bool EndArray(rapidjson::SizeType /*elements*/) {
    if (depth_-- == list_depth_) list_depth_ = 0;
    return true;
  }

  // Gives up the event being read, if any. The parser then starts again from the top.
  void restart() {
    event_.damaged = true;
    if (in_list()) end_event();
    event_.damaged = false;
    field_ = Field::none;
    depth_ = list_depth_ = 0;
  }

  [[nodiscard]] bool in_list() const { return list_depth_ != 0; }
  [[nodiscard]] bool in_bare_list() const { return list_depth_ == 1; }
  [[nodiscard]] bool at_top() const { return depth_ == 0; }

  std::size_t tokens = 0;
  std::size_t whole_events = 0;
  bool found_events = false;

 private:
  void end_event() {
    visit_(event_);
    for (auto& value : event_.values) value.clear();
    event_.present.reset();
  }

  bool descend() {
    ++tokens;
    field_ = Field::none;
    return ++depth_ <= 64;
  }

  const std::function<void(const ChromeEvent&)>& visit_;
  ChromeEvent event_;
  Field field_ = Field::none;
  int depth_ = 0;
  int list_depth_ = 0;  // of the list of events, while we are inside it
  bool events_follow_ = false;
  bool in_args_ = false;
};

class JsonStream {
 public:
  using Ch = char;

  JsonStream(TraceBytes& bytes, const EventHandler& handler) : bytes_(bytes), handler_(handler) {
    point_at_piece();
    if (bytes.piece().starts_with("\xEF\xBB\xBF")) next_ += 3;
  }

  [[nodiscard]] char Peek() const { return *next_; }
  char Take() {
    const char taken = *next_;
    if (++next_ == end_) refill();
    return taken;
  }
  [[nodiscard]] std::size_t Tell() const { return passed_ - static_cast<std::size_t>(end_ - next_); }
  [[nodiscard]] bool ended() const { return bytes_.piece().empty() && resume_at_ == nullptr; }

  // Passes the next `marker`, in which blanks may stand anywhere.
  bool skip_past(std::string_view marker) {
    for (std::size_t matched = 0; matched < marker.size();) {
      if (ended()) return false;
      const char taken = Take();
      if (taken == ' ' || taken == '\t' || taken == '\r' || taken == '\n') continue;
      if (taken != marker[matched]) matched = 0;
      if (taken == marker[matched]) ++matched;
      passed_list_end_ = passed_list_end_ || taken == ']';
      last_skipped_ = taken;
    }
    passed_list_end_ = false;
    return true;
  }

  // After a skip that found nothing: whether the file ended as a whole one does.
  [[nodiscard]] bool closed(bool in_list) const {
    return (passed_list_end_ || !in_list) && (last_skipped_ == '}' || last_skipped_ == ']');
  }

  // `text` is read before the rest. It must outlive that.
  void insert(std::string_view text) {
    resume_at_ = std::exchange(next_, text.data());
    resume_end_ = std::exchange(end_, text.data() + text.size());
  }

  // Only parsing in place writes.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*byte*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }

 private:
  void point_at_piece() {
    const auto piece = ended() ? std::string_view("\0", 1) : bytes_.piece();
    next_ = piece.data();
    end_ = next_ + piece.size();
    passed_ += piece.size();
  }

  [[gnu::noinline]] void refill() {
    if (resume_at_ != nullptr) {
      next_ = std::exchange(resume_at_, nullptr);
      end_ = resume_end_;
      return;
    }
    if (std::exchange(tokens_seen_, handler_.tokens) != handler_.tokens) last_token_ = passed_;
    // The parser holds a whole value in memory.
    if (passed_ - last_token_ > 64 * mib)
      bytes_.refuse("one value, or a run of blanks, is over the limit of 64 MiB", ways_to_trace());
    bytes_.advance();
    point_at_piece();
  }

  TraceBytes& bytes_;
  const EventHandler& handler_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  const char* resume_at_ = nullptr;
  const char* resume_end_ = nullptr;
  char last_skipped_ = 0;
  bool passed_list_end_ = false;
  std::size_t passed_ = 0;
  std::size_t tokens_seen_ = 0;
  std::size_t last_token_ = 0;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

std::optional<std::int64_t> ChromeEvent::integer(Field field) const {
  auto text = (*this)[field];
  if (text.ends_with(".0")) text.remove_suffix(2);  // as after a trip through pandas
  return whole_text_as<std::int64_t>(text);
}

std::optional<Interval> ChromeEvent::time() const {
  const auto start = from_microseconds((*this)[Field::ts]);
  const auto length = from_microseconds((*this)[Field::dur]);
  if (!start || !length || *start < 0 || *length < 0 || *start + *length >= max_time) return {};
  return Interval{*start, *start + *length};
}

void for_each_chrome_event(TraceBytes& bytes, const std::function<void(const ChromeEvent&)>& visit) {
  EventHandler handler(visit);
  JsonStream stream(bytes, handler);
  constexpr unsigned flags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag |
                             rapidjson::kParseTrailingCommasFlag;
  const std::string again = "copy the file again, or take the trace again and let the profiler finish";
  rapidjson::Reader reader;
  for (std::size_t faults = 1;; ++faults) {
    const auto result = reader.Parse<flags>(stream, handler);
    if (!result.IsError() && stream.ended()) break;
    if (result.Code() == rapidjson::kParseErrorTermination)
      bytes.refuse("the JSON is nested over 64 deep", ways_to_trace());
    if (stream.ended()) bytes.refuse("the JSON is cut short", {again});
    const auto refuse_damage = [&, place = stream.Tell()] {
      bytes.refuse(fmt::format("the JSON is damaged at byte {}: {}", format_count(place),
                               result.IsError() ? GetParseError_En(result.Code()) : "A NUL byte."),
                   {again});
    };
    if (handler.at_top() || faults > 100 + handler.whole_events) refuse_damage();

    const bool in_list = handler.in_list();
    const std::string_view opening = !in_list                 ? R"({"traceEvents")"
                                     : handler.in_bare_list() ? R"([{"ph")"
                                                              : R"({"traceEvents":[{"ph")";
    handler.restart();
    if (stream.skip_past(in_list ? R"({"ph")" : R"("traceEvents")")) {
      stream.insert(opening);
    } else if (handler.found_events && stream.closed(in_list)) {
      break;
    } else {
      refuse_damage();
    }
  }
  if (!handler.found_events) bytes.refuse("this JSON has no traceEvents, so it is no trace", ways_to_trace());
}

}  // namespace readbench::inspect
