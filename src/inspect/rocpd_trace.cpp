// The SQLite database of rocprofv3, called rocpd. Each process's tables have a suffix of their own.
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "inspect/formats.hpp"
#include "inspect/timeline_builder.hpp"

namespace readbench::inspect {
namespace {

// From a copy's name, such as MEMORY_COPY_DEVICE_TO_HOST, or a call's hipMemcpyKind, such as DeviceToHost.
Activity activity_in_rocpd(std::string_view text) {
  if (mentions(text, "DEVICE_TO_HOST") || mentions(text, "DeviceToHost") || mentions(text, "DtoH"))
    return Activity::readback;
  if (mentions(text, "HOST_TO_DEVICE") || mentions(text, "HostToDevice") || mentions(text, "HtoD"))
    return Activity::upload;
  const bool other = mentions(text, "_TO_") || mentions(text, "DeviceToDevice") ||
                     mentions(text, "HostToHost") || mentions(text, "DtoD");
  return other ? Activity::other_transfer : Activity::unknown_copy;
}

class RocpdReader {
 public:
  RocpdReader(Database& database, TimelineBuilder& builder, std::string suffix)
      : database_(database), builder_(builder), timeline_(builder.timeline), suffix_(std::move(suffix)) {}

  void read() {
    read_lookups();
    // Each of the three tables starts with the same columns.
    const auto for_each_span = [&](const std::string& table, const std::vector<std::string>& more, auto add) {
      std::vector<std::string> columns{"start",    "end", "start_id", "end_id",
                                       "track_id", "pid", "tid",      "stream_id"};
      columns.insert(columns.end(), more.begin(), more.end());
      database_.for_each_row(table + suffix_, {"event_id"}, columns, [&](const Row& row) {
        const auto span = span_in(row);
        span ? (this->*add)(row, *span) : builder_.skip_event(table == "rocpd_memory_copy");
      });
    };
    for_each_span("rocpd_region", {"name_id"}, &RocpdReader::add_region);
    for_each_span("rocpd_kernel_dispatch", {"kernel_id", "agent_id"}, &RocpdReader::add_kernel);
    for_each_span("rocpd_memory_copy", {"name_id", "src_agent_id", "dst_agent_id", "size"},
                  &RocpdReader::add_copy);
  }

 private:
  using Row = Database::Row;
  using Key = std::optional<std::int64_t>;
  static constexpr int first_own_column = 9;

  struct Event {
    std::int64_t correlation = Correlation::none;
    std::int64_t parent = Correlation::none;
    Id message = 0;  // of a ROCTx range
    HipCopy copy;
  };

  // From schema 4 on, rows leave these to a table of tracks.
  struct Track {
    Id process = 0;
    Id thread = 0;
    Id stream = 0;
    Key agent;
  };

  struct Span {
    Interval time;
    Track track;
    Event event;
  };

  template <class Value>
  static Value found_in(const std::unordered_map<Key, Value>& table, Key key) {
    const auto found = table.find(key);
    return found == table.end() ? Value{} : found->second;
  }

  Id name_at(const Row& row, int column) { return timeline_.names.add(row.text(column)); }

  // No table of the process or its node is read: they hold its environment.
  void read_lookups() {
    const auto read_names = [&](const std::string& table, const std::string& column, auto& names) {
      database_.for_each_row(table + suffix_, {"id", column}, {},
                             [&](const Row& row) { names[row.integer(0)] = name_at(row, 1); });
    };
    read_names("rocpd_string", "string", strings_);
    read_names("rocpd_info_kernel_symbol", "display_name", kernel_names_);
    read_names("rocpd_info_agent", "type_index", device_names_);
    database_.for_each_row("rocpd_timestamp" + suffix_, {"id", "value"}, {},
                           [&](const Row& row) { timestamps_[row.integer(0)] = row.integer(1); });
    database_.for_each_row(
        "rocpd_track" + suffix_, {"id"}, {"pid", "tid", "stream_id", "agent_id"}, [&](const Row& row) {
          tracks_[row.integer(0)] = {name_at(row, 1), name_at(row, 2), name_at(row, 3), row.integer(4)};
        });
    database_.for_each_row(
        "rocpd_event" + suffix_, {"id", "stack_id"}, {"parent_stack_id", "extdata"}, [&](const Row& row) {
          events_[row.integer(0)] = {row.integer(1).value_or(Correlation::none),
                                     row.integer(2).value_or(Correlation::none), message_in(row.text(3))};
        });
    database_.for_each_row("rocpd_arg" + suffix_, {"event_id", "name", "value"}, {}, [&](const Row& row) {
      if (row.text(1) == "kind") events_[row.integer(0)].copy.activity = activity_in_rocpd(row.text(2));
      if (row.text(1) != "sizeBytes") return;
      const auto bytes = std::strtoull(std::string(row.text(2)).c_str(), nullptr, 0);
      events_[row.integer(0)].copy.bytes = bytes > max_copy_bytes ? 0 : bytes;
    });
  }

  Id message_in(std::string_view extdata) {
    if (!mentions(extdata, "\"message\"") || extdata.size() > 4096) return 0;
    const auto data = nlohmann::json::parse(extdata, nullptr, false);
    const auto message = data.find("message");
    return message != data.end() && message->is_string() ? timeline_.names.add(message->get<std::string>())
                                                         : 0;
  }

  std::optional<Span> span_in(const Row& row) {
    const auto start = row.integer(1) ? row.integer(1) : found_in(timestamps_, row.integer(3));
    const auto end = row.integer(2) ? row.integer(2) : found_in(timestamps_, row.integer(4));
    if (!start || !end || *start < 0 || *end < *start || *end >= max_time) return {};
    return Span{{*start, *end},
                row.integer(5) ? found_in(tracks_, row.integer(5))
                               : Track{name_at(row, 6), name_at(row, 7), name_at(row, 8)},
                found_in(events_, row.integer(0))};
  }

  void add_region(const Row& row, const Span& span) {
    const auto& [time, track, event] = span;
    const auto name = found_in(strings_, row.integer(first_own_column));
    const auto& function = timeline_.names[name];
    const auto thread = timeline_.threads.add({track.process, track.thread});
    if (event.message != 0)
      return builder_.add_scope(time, thread, timeline_.names[event.message], ScopeKind::annotation);
    // Where HSA is traced too, work carries the number of the HSA call inside the HIP call.
    if (function.starts_with("hsa_")) hsa_parents_[event.correlation] = event.parent;
    const auto kind = kind_of_call(function);
    if (!kind || !function.starts_with("hip")) return;
    const auto call = builder_.add_call({.time = time, .thread = thread, .name = name, .kind = *kind},
                                        {track.process, event.correlation});
    if (!function.starts_with("hipMemcpy")) return;
    const auto named = activity_in_rocpd(function);
    builder_.add_hip_copy(call,
                          {named == Activity::unknown_copy ? event.copy.activity : named, event.copy.bytes});
  }

  void add_work(const Span& span, Key agent, Id name, Activity activity, std::uint64_t bytes) {
    const auto& [time, track, event] = span;
    const auto device =
        timeline_.devices.add({track.process, found_in(device_names_, agent ? agent : track.agent)});
    builder_.add_event(
        {.details = {.time = time, .device = device, .stream = track.stream, .bytes = bytes},
         .correlation = {track.process,
                         found_in(hsa_parents_, event.correlation).value_or(event.correlation)},
         .name = name,
         .activity = activity});
  }

  void add_kernel(const Row& row, const Span& span) {
    add_work(span, row.integer(first_own_column + 1), found_in(kernel_names_, row.integer(first_own_column)),
             Activity::kernel, 0);
  }

  void add_copy(const Row& row, const Span& span) {
    const auto name = found_in(strings_, row.integer(first_own_column));
    const auto activity = activity_in_rocpd(timeline_.names[name]);
    const auto bytes = static_cast<std::uint64_t>(row.integer(first_own_column + 3).value_or(-1));
    if (bytes > max_copy_bytes) return builder_.skip_event(true);
    add_work(span, row.integer(first_own_column + (activity == Activity::upload ? 2 : 1)), name, activity,
             bytes);
  }

  Database& database_;
  TimelineBuilder& builder_;
  Timeline& timeline_;
  std::string suffix_;
  std::unordered_map<Key, Id> strings_;
  std::unordered_map<Key, Id> kernel_names_;
  std::unordered_map<Key, Id> device_names_;
  std::unordered_map<Key, Key> timestamps_;
  std::unordered_map<Key, Key> hsa_parents_;
  std::unordered_map<Key, Track> tracks_;
  std::unordered_map<Key, Event> events_;
};

}  // namespace

bool is_rocpd_database(const Database& database) {
  return !database.suffixes_of("rocpd_kernel_dispatch").empty();
}

Timeline read_rocpd_database(Database& database) {
  TimelineBuilder builder;
  for (const auto& suffix : database.suffixes_of("rocpd_kernel_dispatch"))
    RocpdReader(database, builder, suffix).read();
  auto timeline = builder.finish();
  // Small copies run as kernels, which only their calls tell from the rest.
  if (timeline.calls.empty()) {
    timeline.unread = "it was taken without HIP's calls";
    timeline.notes.emplace_back(
        "Without HIP's calls nothing can be forecast. Trace with rocprofv3 --runtime-trace.");
  }
  return timeline;
}

}  // namespace readbench::inspect
