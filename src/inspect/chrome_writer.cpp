#include "inspect/chrome_writer.hpp"

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "base/error.hpp"
#include "base/files.hpp"

namespace readbench::programs {
namespace {

class ChromeWriter {
 public:
  explicit ChromeWriter(const Timeline& timeline) : timeline_(timeline) {}

  std::string write() {
    text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
    for (const auto& scope : timeline_.scopes) {
      constexpr std::array categories{"cpu_op", "python_function", "user_annotation"};
      begin_on_thread(categories.at(static_cast<std::size_t>(scope.kind)), scope.name, scope.thread,
                      scope.time);
      text_ += '}';
    }
    for (std::size_t index = 0; index < timeline_.calls.size(); ++index) write_call(index);
    for (const auto& kernel : timeline_.kernels) write_work("kernel", kernel);
    for (const auto& transfer : timeline_.transfers) write_work("gpu_transfer", transfer);
    for (const auto& readback : timeline_.readbacks) write_readback(readback);
    for (const auto& [place, track] : tracks_) {
      const auto& device = timeline_.devices[place.first];
      add(R"({}{{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})", separator(),
          value(device.process), track,
          quoted("device " + timeline_.names[device.name] + ", queue " + timeline_.names[place.second]));
    }
    return std::move(text_ += "\n]}\n");
  }

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
  }

  const char* separator() { return text_.back() == '[' ? "\n" : ",\n"; }

  static std::string quoted(const std::string& text) {
    rapidjson::StringBuffer buffer;
    rapidjson::Writer<rapidjson::StringBuffer>(buffer).String(text.data(),
                                                              static_cast<rapidjson::SizeType>(text.size()));
    return buffer.GetString();
  }

  const std::string& text(Id name) {
    auto& known = quoted_names_[name];
    if (known.empty()) known = quoted(timeline_.names[name]);
    return known;
  }

  // Viewers want numbers for processes and threads.
  const std::string& value(Id name) {
    const auto& plain = timeline_.names[name];
    const bool number = !plain.empty() && plain.size() < 10 &&
                        plain.find_first_not_of("0123456789") == std::string::npos &&
                        (plain == "0" || plain.front() != '0');
    return number ? plain : text(name);
  }

  void begin(std::string_view category, std::string_view name, Id process, std::string_view thread,
             Interval time) {
    const auto start = time.start - timeline_.span.start;
    add(R"({}{{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03})", separator(),
        category, name, value(process), thread, start / 1000, start % 1000, time.length() / 1000,
        time.length() % 1000);
  }

  void begin_on_thread(std::string_view category, Id name, Id thread, Interval time) {
    begin(category, text(name), timeline_.threads[thread].process, value(timeline_.threads[thread].name),
          time);
  }

  // A queue is drawn as a thread of its process, with a number that no real one has.
  void begin_on_device(std::string_view category, std::string_view name, Id device, Id stream,
                       Interval time) {
    const auto& track =
        tracks_.try_emplace({device, stream}, std::to_string((1U << 24) + tracks_.size())).first->second;
    begin(category, name, timeline_.devices[device].process, track, time);
    add(R"(,"args":{{"device":{},"stream":{})", value(timeline_.devices[device].name), value(stream));
  }

  void write_call(std::size_t index) {
    const auto& call = timeline_.calls[index];
    begin_on_thread(timeline_.names[call.name].starts_with("cl") ? "opencl_runtime" : "cuda_runtime",
                    call.name, call.thread, call.time);
    add(R"(,"args":{{"correlation":{})", index);
    if (call.caller != 0) add(R"(,"caller":{})", text(call.caller));
    if (call.kind == CallKind::blocking_copy) text_ += R"(,"blocking":true)";
    text_ += "}}";
  }

  void write_work(std::string_view category, const DeviceWork& work) {
    begin_on_device(category, text(work.name), work.device, work.stream, work.time);
    text_ += "}}";
  }

  void write_readback(const Readback& readback) {
    constexpr std::array names{R"x("Memcpy DtoH")x", R"x("Memcpy DtoH (Device -> Pageable)")x",
                               R"x("Memcpy DtoH (Device -> Pinned)")x",
                               R"x("Memcpy DtoH (Device -> Shared)")x"};
    begin_on_device("gpu_memcpy", names.at(static_cast<std::size_t>(readback.memory)), readback.device,
                    readback.stream, readback.time);
    add(R"(,"bytes":{})", readback.bytes);
    if (readback.call != no_id) add(R"(,"correlation":{})", readback.call);
    if (readback.buffer != 0) add(R"(,"buffer":{},"offset":{})", readback.buffer, readback.offset);
    if (readback.rows != 0) add(R"(,"rows":{},"pitch":{})", readback.rows, readback.pitch);
    if (readback.faulted_bytes != 0) add(R"(,"faulted_bytes":{})", readback.faulted_bytes);
    text_ += "}}";
  }

  const Timeline& timeline_;
  std::string text_;
  std::unordered_map<Id, std::string> quoted_names_;
  std::map<std::pair<Id, Id>, std::string> tracks_;  // by device and stream
};

std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const bool whole = deflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_in == text.size();
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (!whole) throw Failure("cannot compress the trace", {"give it a name that does not end in .gz"});
  return packed;
}

}  // namespace

std::string chrome_trace_text(const Timeline& timeline) { return ChromeWriter(timeline).write(); }

void write_trace(const Timeline& timeline, const std::filesystem::path& file) {
  replace_file(
      file, file.extension() == ".gz" ? gzipped(chrome_trace_text(timeline)) : chrome_trace_text(timeline));
}

}  // namespace readbench::programs
