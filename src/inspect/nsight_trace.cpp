// The SQLite export of Nsight Systems. A table is absent where it would have no rows.
#include <unordered_map>

#include "inspect/database.hpp"
#include "inspect/formats.hpp"

namespace readbench::programs {
namespace {

using Row = Database::Row;

// cudaMemcpyAsync_v3020 is cudaMemcpyAsync.
std::string_view without_version(std::string_view function) {
  return function.substr(0, function.rfind("_v"));
}

// These are one lower than CUPTI's own.
Memory memory_of_kind(std::optional<std::int64_t> kind) {
  if (kind == 0) return Memory::pageable;
  return kind == 1 ? Memory::pinned : Memory::unknown;
}

class NsightReader {
 public:
  explicit NsightReader(TraceBytes& bytes) : database_(bytes) {
    if (database_.has("StringIds") || database_.has("CUPTI_ACTIVITY_KIND_MEMCPY")) return;
    bytes.refuse("this database is no export of Nsight Systems", ways_to_trace());
  }

  Timeline read() {
    database_.for_each_row("StringIds", {"id", "value"}, {}, [&](const Row& row) {
      strings_[row.integer(0).value_or(-1)] = row.text(1).substr(0, 256);
    });
    database_.for_each_row("CUPTI_ACTIVITY_KIND_RUNTIME",
                           {"start", "end", "globalTid", "nameId", "correlationId"}, {},
                           [&](const Row& row) { add_call(row); });
    correlations_.sort();
    database_.for_each_row(
        "CUPTI_ACTIVITY_KIND_KERNEL", {"start", "end"}, {"globalPid", "deviceId", "streamId", "shortName"},
        [&](const Row& row) { timeline_.kernels.push_back(work_of(row, string_at(row, 5))); });
    // A CUDA graph is by default traced as a whole, without its kernels.
    database_.for_each_row("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", {"start", "end"},
                           {"globalPid", "deviceId", "streamId"},
                           [&](const Row& row) { timeline_.kernels.push_back(work_of(row, "Graph")); });
    database_.for_each_row("CUPTI_ACTIVITY_KIND_MEMSET", {"start", "end"},
                           {"globalPid", "deviceId", "streamId"},
                           [&](const Row& row) { timeline_.transfers.push_back(work_of(row, "Memset")); });
    database_.for_each_row("CUPTI_ACTIVITY_KIND_MEMCPY", {"start", "end", "bytes", "copyKind"},
                           {"globalPid", "deviceId", "streamId", "dstKind", "correlationId"},
                           [&](const Row& row) { add_copy(row); });
    database_.for_each_row("NVTX_EVENTS", {"start"}, {"end", "globalTid", "text", "textId"},
                           [&](const Row& row) { add_range(row); });
    return std::move(timeline_);
  }

 private:
  // From the first two columns. What happened just before the capture began has a time below zero.
  Interval time_of(const Row& row) {
    constexpr Time zero = Time{1} << 40;
    const auto start = row.integer(0);
    const auto end = row.integer(1);
    if (!start || !end || *start < -zero || *end < *start || *end >= max_time - zero)
      database_.refuse_damage("an event's start or end is not a time");
    const Interval time{*start + zero, *end + zero};
    timeline_.extend(time);
    return time;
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

  // The process, the device and the stream are in three columns from `first`.
  DeviceWork work_of(const Row& row, std::string_view name, int first = 2) {
    const Place device{process_of(row.integer(first).value_or(0)), timeline_.names.add(row.text(first + 1))};
    return {time_of(row), timeline_.devices.add(device), timeline_.names.add(row.text(first + 2)),
            timeline_.names.add(name)};
  }

  void add_call(const Row& row) {
    const auto time = time_of(row);
    const auto name = without_version(string_at(row, 3));
    const auto kind = kind_of_call(name);
    if (!kind) return;
    const auto thread = thread_at(row, 2);
    const auto call = static_cast<Id>(timeline_.calls.size());
    timeline_.calls.push_back({time, thread, timeline_.names.add(name), 0, *kind});
    if (const auto number = row.integer(4); number && kind != CallKind::wait) {
      correlations_.add({timeline_.threads[thread].process, *number}, time.start, call);
      correlations_.add({0, *number}, time.start, call);
    }
  }

  void add_copy(const Row& row) {
    constexpr int device_to_host = 2;
    constexpr int array_to_host = 4;
    const auto work = work_of(row, "Memcpy", 4);
    if (row.integer(3) != device_to_host && row.integer(3) != array_to_host)
      return timeline_.transfers.push_back(work);
    const auto bytes = static_cast<std::uint64_t>(row.integer(2).value_or(-1));
    if (bytes > max_copy_bytes)
      database_.refuse_damage("a copy's size is not a whole number from 0 to 1 TiB");
    const Id process = row.integer(4) ? timeline_.devices[work.device].process : 0;
    const auto number = row.integer(8);
    timeline_.readbacks.push_back(
        {.time = work.time,
         .device = work.device,
         .stream = work.stream,
         .call = number ? correlations_.find({process, *number}, work.time.start) : no_id,
         .memory = memory_of_kind(row.integer(7)),
         .bytes = bytes});
  }

  void add_range(const Row& row) {
    if (!row.integer(1)) return;  // a mark, or a range that never ended
    const auto name = row.text(3).empty() ? string_at(row, 4) : row.text(3);
    add_scope(timeline_, time_of(row), thread_at(row, 2), name, ScopeKind::annotation);
  }

  Database database_;
  Timeline timeline_;
  Correlations correlations_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::map<std::int64_t, Id> processes_;
  std::optional<std::int64_t> first_machine_;
};

}  // namespace

Timeline read_nsight_database(TraceBytes& bytes) { return NsightReader(bytes).read(); }

}  // namespace readbench::programs
