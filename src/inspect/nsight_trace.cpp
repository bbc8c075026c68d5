// The SQLite export of Nsight Systems. A table is absent where it would have no rows.
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include "base/text.hpp"
#include "inspect/formats.hpp"
#include "inspect/timeline_builder.hpp"

namespace readbench::inspect {
namespace {

// cudaMemcpyAsync_v3020 and cudaMemcpyAsync_ptsz_v7000 are cudaMemcpyAsync.
std::string_view without_version(std::string_view function) { return function.substr(0, function.find('_')); }

// These are one lower than CUPTI's own.
Memory memory_of_kind(std::optional<std::int64_t> kind) {
  if (kind == 0) return Memory::pageable;
  return kind == 1 ? Memory::pinned : Memory::unknown;
}

class NsightReader {
 public:
  explicit NsightReader(Database& database) : database_(database) {}

  Timeline read() {
    database_.for_each_row("StringIds", {"id", "value"}, {}, [&](const Row& row) {
      strings_[row.integer(0).value_or(-1)] = row.text(1).substr(0, 1000);
    });
    database_.for_each_row("CUPTI_ACTIVITY_KIND_RUNTIME",
                           {"start", "end", "globalTid", "nameId", "correlationId"}, {},
                           [&](const Row& row) { add_call(row); });
    for_each_work("KERNEL", {}, "shortName", [&](const Row& row, DeviceEvent event) {
      event.name = timeline_.names.add(string_at(row, 6));
      builder_.add_event(event);
    });
    read_graphs();
    for_each_work("MEMSET", {}, "bytes", [&](const Row& /*row*/, DeviceEvent event) {
      event.name = timeline_.names.add("Memset");
      event.activity = Activity::other_transfer;
      builder_.add_event(event);
    });
    for_each_work("MEMCPY", {"bytes", "copyKind"}, "dstKind",
                  [&](const Row& row, const DeviceEvent& event) { add_copy(row, event); });
    read_waits();
    database_.for_each_row("NVTX_EVENTS", {"start"}, {"end", "globalTid", "text", "textId"},
                           [&](const Row& row) { add_range(row); });
    return builder_.finish();
  }

 private:
  using Row = Database::Row;

  // From the first two columns. What happened just before the capture began has a time below zero.
  static std::optional<Interval> time_of(const Row& row) {
    constexpr Time zero = Time{1} << 40;
    const auto start = row.integer(0);
    const auto end = row.integer(1);
    if (!start || !end || *start <= -zero || *end < *start || *end >= max_time - zero) return {};
    return Interval{*start + zero, *end + zero};
  }

  std::string_view string_at(const Row& row, int column) const {
    const auto found = strings_.find(row.integer(column).value_or(-1));
    return found == strings_.end() ? std::string_view() : found->second;
  }

  // A global id has the thread in its low 24 bits, the process in the next, and then the machine.
  Id process_of(std::int64_t global) {
    const auto [known, added] = processes_.try_emplace(global >> 24);
    if (!added) return known->second;
    if (!first_machine_) first_machine_ = global >> 48;
    const auto machine = global >> 48 == first_machine_ ? "" : std::to_string(global >> 48) + ":";
    return known->second = timeline_.names.add(machine + std::to_string(global >> 24 & 0xFFFFFF));
  }

  Id thread_at(const Row& row, int column) {
    const auto global = row.integer(column).value_or(0);
    return timeline_.threads.add(
        {process_of(global), timeline_.names.add(std::to_string(global & 0xFFFFFF))});
  }

  // From the four columns at `first`: the process, the device, the stream and the correlation.
  DeviceEvent place_at(const Row& row, int first) {
    // Old exports name no process, and then have only one.
    const auto global = row.integer(first);
    const auto process = global ? process_of(*global) : first_process_;
    return {.details = {.device = timeline_.devices.add({process, timeline_.names.add(row.text(first + 1))}),
                        .stream = timeline_.names.add(row.text(first + 2))},
            .correlation = {process, row.integer(first + 3).value_or(Correlation::none)}};
  }

  // A row has its time, the `required` columns, its place and the `optional` column.
  void for_each_work(const std::string& kind, std::vector<std::string> required, const std::string& optional,
                     const std::function<void(const Row&, const DeviceEvent&)>& visit) {
    required.insert(required.begin(), {"start", "end"});
    database_.for_each_row("CUPTI_ACTIVITY_KIND_" + kind, required,
                           {"globalPid", "deviceId", "streamId", "correlationId", optional},
                           [&](const Row& row) {
                             const auto time = time_of(row);
                             if (!time) return builder_.skip_event(kind == "MEMCPY");
                             auto event = place_at(row, static_cast<int>(required.size()));
                             event.details.time = *time;
                             visit(row, event);
                           });
  }

  void read_graphs() {
    std::size_t graphs = 0;
    for_each_work("GRAPH_TRACE", {}, "graphId", [&](const Row& /*row*/, DeviceEvent event) {
      event.name = timeline_.names.add("Graph");
      builder_.add_event(event);
      ++graphs;
    });
    if (graphs == 0) return;
    const std::string way_out = "nsys profile --cuda-graph-trace=node shows them";
    timeline_.notes.push_back("Copies inside CUDA graphs are hidden, in " + counted(graphs, "run") +
                              " of them; " + way_out + ".");
    timeline_.unread = "its CUDA graphs hide their copies (" + way_out + ")";
  }

  void add_call(const Row& row) {
    const auto time = time_of(row);
    if (!time) return builder_.skip_event(false);
    const auto name = without_version(string_at(row, 3));
    const auto kind = kind_of_call(name);
    if (!kind) return;
    const auto thread = thread_at(row, 2);
    const auto process = timeline_.threads[thread].process;
    if (first_process_ == 0) first_process_ = process;
    builder_.add_call({.time = *time, .thread = thread, .name = timeline_.names.add(name), .kind = *kind},
                      {process, row.integer(4).value_or(Correlation::none)});
  }

  void add_copy(const Row& row, DeviceEvent event) {
    enum CopyKind {
      host_to_device = 1,
      device_to_host,
      host_to_array,
      array_to_host,
      unified_to_device = 11,
      unified_to_host
    };
    const auto kind = row.integer(3).value_or(0);
    const bool to_host = kind == device_to_host || kind == array_to_host || kind == unified_to_host;
    const bool to_device = kind == host_to_device || kind == host_to_array || kind == unified_to_device;
    event.name = timeline_.names.add("Memcpy");
    event.activity = to_host ? Activity::readback : to_device ? Activity::upload : Activity::other_transfer;
    event.details.bytes = static_cast<std::uint64_t>(row.integer(2).value_or(-1));
    if (event.details.bytes > max_copy_bytes) return builder_.skip_event(to_host);
    event.details.memory = kind == unified_to_host ? Memory::unified : memory_of_kind(row.integer(8));
    builder_.add_event(event);
  }

  void read_waits() {
    enum SyncType { event_sync = 1, stream_wait_event, stream_sync };
    std::map<std::tuple<Id, std::int64_t, std::int64_t>, Id>
        recorded_on;  // by process, event and correlation
    database_.for_each_row(
        "CUPTI_ACTIVITY_KIND_CUDA_EVENT", {},
        {"globalPid", "deviceId", "streamId", "correlationId", "eventId"}, [&](const Row& row) {
          const auto place = place_at(row, 0);
          recorded_on[{place.correlation.process, row.integer(4).value_or(0), place.correlation.number}] =
              place.details.stream;
        });
    database_.for_each_row(
        "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", {},
        {"globalPid", "deviceId", "streamId", "correlationId", "eventId", "syncType"}, [&](const Row& row) {
          const auto place = place_at(row, 0);
          const auto [process, number] = place.correlation;
          StreamWait wait{place.correlation, place.details.device, place.details.stream, number};
          const auto type = row.integer(5).value_or(0);
          if (type == stream_sync) return builder_.add_stream_wait(wait);
          const auto event = row.integer(4).value_or(0);
          auto record = recorded_on.upper_bound({process, event, number});
          if ((type != event_sync && type != stream_wait_event) || record == recorded_on.begin()) return;
          const auto& [record_process, record_event, record_number] = (--record)->first;
          if (record_process != process || record_event != event) return;
          if (type == stream_wait_event) wait.waiting_stream = wait.source;
          wait.source = record->second;
          wait.before = record_number;
          builder_.add_stream_wait(wait);
        });
  }

  void add_range(const Row& row) {
    if (!row.integer(1)) return;  // a mark, or a range that never ended
    const auto time = time_of(row);
    if (!time) return builder_.skip_event(false);
    const auto name = row.text(3).empty() ? string_at(row, 4) : row.text(3);
    builder_.add_scope(*time, thread_at(row, 2), name, ScopeKind::annotation);
  }

  Database& database_;
  TimelineBuilder builder_;
  Timeline& timeline_ = builder_.timeline;
  Id first_process_ = 0;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::map<std::int64_t, Id> processes_;
  std::optional<std::int64_t> first_machine_;
};

}  // namespace

bool is_nsight_database(const Database& database) {
  return database.has("StringIds") || database.has("CUPTI_ACTIVITY_KIND_MEMCPY");
}

Timeline read_nsight_database(Database& database) { return NsightReader(database).read(); }

}  // namespace readbench::inspect
