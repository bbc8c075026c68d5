#include "inspect/layer_logs.hpp"

#include <unistd.h>

#include <cstring>
#include <fstream>

#include "base/text.hpp"
#include "inspect/layer/log_format.hpp"

namespace readbench::programs {
namespace {

Memory memory_of_log(LoggedMemory memory) {
  if (memory == LoggedMemory::pinned) return Memory::pinned;
  return memory == LoggedMemory::shared ? Memory::shared : Memory::pageable;
}

CallKind kind_of_slot(const Slot& slot) {
  if (slot.tag == SlotTag::wait) return CallKind::wait;
  if (slot.tag == SlotTag::kernel) return CallKind::launch;
  return slot.call.blocking ? CallKind::blocking_copy : CallKind::async_copy;
}

bool is_valid_time(Interval time) { return 0 < time.start && time.start <= time.end && time.end < max_time; }

class LogReader {
 public:
  void read(const std::filesystem::path& log) {
    std::ifstream file(log, std::ios::binary);
    Slot slot{};
    const auto read_slot = [&] { return file.read(reinterpret_cast<char*>(&slot), sizeof slot).good(); };
    const bool has_header = read_slot() && slot.tag == SlotTag::header;
    stopped_ = stopped_ || !has_header || slot.header.stopped;
    process_ = number_name(slot.header.process);
    names_.clear();
    buffers_.clear();
    for (std::uint32_t place = 1; has_header && read_slot(); ++place) {
      if (slot.tag == SlotTag::name) {
        names_[place] = timeline_.names.add({slot.name.data(), strnlen(slot.name.data(), slot.name.size())});
      } else if (slot.tag != SlotTag::unused) {
        add_call(slot);
      }
    }
  }

  Timeline finish() {
    if (stopped_) {
      timeline_.notes.emplace_back(
          "The recording stopped early: a process made over four million calls, or TMPDIR had no room.");
    }
    if (untimed_ > 0)
      timeline_.notes.push_back(
          "Left out, since they were not seen to end on the device: " + counted(untimed_, "command") + ".");
    return std::move(timeline_);
  }

 private:
  Id number_name(std::uint32_t number) { return timeline_.names.add(std::to_string(number)); }

  void add_call(const Slot& slot) {
    const auto& call = slot.call;
    const Interval called{call.call_start, call.call_end};
    if (!is_valid_time(called)) return;
    timeline_.extend(called);
    timeline_.calls.push_back({called, timeline_.threads.add({process_, number_name(call.thread)}),
                               names_[call.function], names_[call.caller], kind_of_slot(slot)});
    if (slot.tag == SlotTag::wait) return;
    const Interval time{call.start, call.end};
    if (!is_valid_time(time)) {
      ++untimed_;
      return;
    }
    timeline_.extend(time);
    const auto device = timeline_.devices.add({process_, number_name(call.device)});
    const auto stream = number_name(call.queue);
    if (slot.tag == SlotTag::kernel)
      return timeline_.kernels.push_back({time, device, stream, names_[call.kernel]});
    if (slot.tag == SlotTag::transfer)
      return timeline_.transfers.push_back({time, device, stream, names_[call.function]});
    timeline_.readbacks.push_back(
        {.time = time,
         .device = device,
         .stream = stream,
         .call = static_cast<Id>(timeline_.calls.size() - 1),
         .memory = memory_of_log(call.memory),
         .bytes = call.bytes,
         .buffer =
             call.buffer == 0 ? 0 : buffers_.try_emplace(call.buffer, buffers_.size() + 1).first->second,
         .offset = call.offset,
         .rows = call.rows,
         .pitch = call.pitch,
         .faulted_bytes = call.faults * page_bytes_});
  }

  Timeline timeline_;
  std::uint64_t page_bytes_ = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  bool stopped_ = false;
  std::size_t untimed_ = 0;

  // Of the log being read.
  Id process_ = 0;
  std::map<std::uint32_t, Id> names_;
  std::map<std::uint64_t, std::uint64_t> buffers_;  // numbered from 1, so that no address reaches the trace
};

}  // namespace

Timeline read_layer_logs(const std::filesystem::path& folder) {
  LogReader reader;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with("log-")) reader.read(entry.path());
  }
  return reader.finish();
}

}  // namespace readbench::programs
