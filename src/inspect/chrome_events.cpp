#include "inspect/chrome_events.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "base/units.hpp"

namespace readbench::programs {
namespace {

constexpr std::array<std::string_view, static_cast<std::size_t>(Field::none)> field_keys{
    "ph",          "cat",    "name",   "pid",   "tid",   "ts",           "dur",
    "correlation", "device", "stream", "bytes", "size",  "kind",         "caller",
    "blocking",    "buffer", "offset", "rows",  "pitch", "faulted_bytes"};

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
    if (field_ != Field::none) event_.values[static_cast<std::size_t>(field_)].assign(text, size);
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
    ++event_.number;
    found_events = found_events || !event_[Field::ph].empty();
    visit_(event_);
    for (auto& value : event_.values) value.clear();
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

  std::size_t tokens = 0;
  bool found_events = false;

 private:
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
  [[nodiscard]] bool ended() const { return bytes_.piece().empty(); }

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
  rapidjson::Reader reader;
  const auto result = reader.Parse<flags>(stream, handler);
  const std::string again = "copy the file again, or take the trace again and let the profiler finish";
  if (result.Code() == rapidjson::kParseErrorTermination)
    bytes.refuse("the JSON is nested over 64 deep", ways_to_trace());
  if (result.IsError() && stream.ended()) bytes.refuse("the JSON is cut short", {again});
  if (result.IsError() || !stream.ended()) {
    bytes.refuse(
        fmt::format("the JSON is damaged at byte {}: {}", format_count(stream.Tell()),
                    result.IsError() ? GetParseError_En(result.Code()) : "A NUL byte."),
        {again, "some versions of PyTorch write invalid JSON under with_stack=True; try without it"});
  }
  if (!handler.found_events) bytes.refuse("this JSON has no traceEvents, so it is no trace", ways_to_trace());
}

}  // namespace readbench::programs
