#include "inspect/layer_logs.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"
#include "inspect/layer/log_format.hpp"
#include "inspect/user_frames.hpp"

namespace readbench::inspect {
namespace {

std::vector<std::filesystem::path> logs_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> logs;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with(log_name_prefix)) logs.push_back(entry.path());
  }
  return logs;
}

Memory memory_of_log(LoggedMemory memory) {
  if (memory == LoggedMemory::pinned) return Memory::pinned;
  return memory == LoggedMemory::shared ? Memory::shared : Memory::pageable;
}

CallKind kind_of_logged(const LoggedCall& call) {
  if (call.kind == CommandKind::wait) return CallKind::wait;
  if (call.kind == CommandKind::kernel) return CallKind::launch;
  return call.blocking ? CallKind::blocking_copy : CallKind::async_copy;
}

bool is_valid_time(Interval time) { return 0 < time.start && time.start <= time.end && time.end < max_time; }

class LogReader {
 public:
  void read(const std::filesystem::path& path) {
    log_ = {};
    std::ifstream file(path, std::ios::binary);
    LogEntry entry{};
    EntryId id = 0;
    for (; file.read(reinterpret_cast<char*>(&entry), sizeof entry) && entry.kind != EntryKind::unused; ++id)
      add(id, entry);
    reached_limit_ = reached_limit_ || id == most_log_entries;
  }

  Timeline finish(bool lost_calls) {
    name_callers();
    if (lost_calls) {
      timeline_.cut_short =
          reached_limit_
              ? "The recording stopped at its limit of four million calls in a process. Record a shorter run."
              : "The recording stopped early, since its temporary folder was full or a limit on files was "
                "reached. Set TMPDIR to a folder with more room, and see ulimit -a.";
    }
    if (untimed_ > 0)
      timeline_.notes.push_back(
          "Left out, since they were not seen to end on the device: " + counted(untimed_, "command") + ".");
    return std::move(timeline_);
  }

 private:
  struct Caller {
    bool reads = false;
    Id name = 0;
    Id location = 0;
  };

  // What is known of the log that is being read.
  struct Log {
    Id process = 0;
    std::unordered_map<EntryId, std::string> texts;
    std::unordered_map<EntryId, LoggedFrame> frames;
    std::map<std::pair<EntryId, EntryId>, Caller*> callers;  // by native and script stack
    std::vector<Id> calls_by_entry;
    std::unordered_map<std::uint64_t, Id> calls_by_event;
    std::map<std::uint32_t, std::vector<Id>> unfinished;  // by queue: the calls since its last clFinish
    std::map<std::uint64_t, std::uint64_t> buffers;  // numbered from 1, so that no address reaches the trace
  };

  Id number_name(std::uint32_t number) { return timeline_.names.add(std::to_string(number)); }
  Id text_name(EntryId text) { return timeline_.names.add(log_.texts[text]); }

  void add(EntryId id, const LogEntry& entry) {
    switch (entry.kind) {
      case EntryKind::process: log_.process = number_name(entry.process); return;
      case EntryKind::text: {
        const auto& [earlier_part, part] = entry.text;
        log_.texts[id] =
            log_.texts[earlier_part] + std::string(part.data(), strnlen(part.data(), part.size()));
        return;
      }
      case EntryKind::frame:
        if (entry.frame.outer < id) log_.frames[id] = entry.frame;
        return;
      case EntryKind::call: return add_call(id, entry.call);
      case EntryKind::wait_list: return add_wait_list(entry.wait_list);
      case EntryKind::foreign_event: log_.calls_by_event.erase(entry.foreign_event); return;
      case EntryKind::note:
        if (const auto& note = log_.texts[entry.note]; std::ranges::count(timeline_.notes, note) == 0)
          timeline_.notes.push_back(note);
        return;
      case EntryKind::unused: return;
    }
  }

  template <class Visit>
  void for_each_frame(EntryId stack, Visit visit) {
    for (auto frame = log_.frames.find(stack); frame != log_.frames.end();
         frame = log_.frames.find(frame->second.outer))
      visit(frame->second);
  }

  Caller& caller_of(const LoggedCall& call) {
    auto& caller = log_.callers[{call.native_stack, call.script_stack}];
    if (caller != nullptr) return *caller;
    std::vector<NativeFrame> native;
    for_each_frame(call.native_stack, [&](const LoggedFrame& frame) {
      native.push_back({log_.texts[frame.file], frame.modified, frame.in_executable, frame.position});
    });
    std::vector<ScriptFrame> script;
    for_each_frame(call.script_stack, [&](const LoggedFrame& frame) {
      script.push_back(
          {log_.texts[frame.file], log_.texts[frame.function], static_cast<int>(frame.position)});
    });
    caller = &callers_[user_frames_.find(native, script)];
    return *caller;
  }

  // Only a read's caller is a site, and needs a name of its own.
  void name_callers() {
    std::vector<const UserStack*> sites;
    for (const auto& [stack, caller] : callers_) {
      if (caller.reads) sites.push_back(&stack);
    }
    const auto names = names_of_stacks(sites);
    auto name = names.begin();
    for (auto& [stack, caller] : callers_) {
      caller.name = timeline_.names.add(caller.reads ? *name++ : stack.frames.front().function);
      caller.location = timeline_.names.add(stack.frames.front().location);
    }
    for (std::size_t index = 0; index < timeline_.calls.size(); ++index) {
      timeline_.calls[index].caller = callers_of_calls_[index]->name;
      timeline_.calls[index].location = callers_of_calls_[index]->location;
    }
  }

  void add_call(EntryId id, const LoggedCall& call) {
    const Interval called{call.call_start, call.call_end};
    if (!is_valid_time(called)) return;
    const auto index = static_cast<Id>(timeline_.calls.size());
    timeline_.extend(called);
    timeline_.calls.push_back({.time = called,
                               .thread = timeline_.threads.add({log_.process, number_name(call.thread)}),
                               .name = text_name(call.function),
                               .kind = kind_of_logged(call),
                               .dependencies_known = true});
    auto& caller = caller_of(call);
    caller.reads = caller.reads || call.kind == CommandKind::readback;
    callers_of_calls_.push_back(&caller);
    log_.calls_by_entry.resize(id, no_id);
    log_.calls_by_entry.push_back(index);
    if (call.event != 0) log_.calls_by_event[call.event] = index;
    if (call.kind != CommandKind::wait) {
      log_.unfinished[call.queue].push_back(index);
      add_command(index, call);
    } else if (call.queue != 0) {
      add_finish(index, call);
    }
  }

  void add_wait_list(const LoggedWaitList& list) {
    const Id call = list.call < log_.calls_by_entry.size() ? log_.calls_by_entry[list.call] : no_id;
    for (const auto event : list.events) {
      if (call == no_id || event == 0) return;
      const auto launch = log_.calls_by_event.find(event);
      if (launch != log_.calls_by_event.end() && launch->second < call) {
        timeline_.dependencies.push_back({call, launch->second});
      } else {
        timeline_.calls[call].dependencies_known = false;
      }
    }
  }

  // It waits for what was enqueued before it began. In order, the last of those stands for them all, and goes
  // on doing so for another thread's clFinish.
  void add_finish(Id index, const LoggedCall& call) {
    auto& unfinished = log_.unfinished[call.queue];
    const auto later = std::ranges::find_if(
        unfinished, [&](Id each) { return timeline_.calls[each].time.end > call.call_start; });
    if (later == unfinished.begin()) return;
    for (auto each = call.out_of_order ? unfinished.begin() : later - 1; each != later; ++each)
      timeline_.dependencies.push_back({index, *each});
    unfinished.erase(unfinished.begin(), later - 1);
  }

  void add_command(Id index, const LoggedCall& call) {
    const Interval time{call.start, call.end};
    if (!is_valid_time(time)) {
      ++untimed_;
      return;
    }
    timeline_.extend(time);
    const auto device = timeline_.devices.add({log_.process, number_name(call.device)});
    const auto stream = number_name(call.queue - 1);
    if (call.kind == CommandKind::kernel)
      return timeline_.kernels.push_back(
          {.time = time, .device = device, .stream = stream, .name = text_name(call.kernel), .call = index});
    if (call.kind != CommandKind::readback) {
      return timeline_.transfers.push_back({.time = time,
                                            .device = device,
                                            .stream = stream,
                                            .name = text_name(call.function),
                                            .call = index,
                                            .is_upload = call.kind == CommandKind::upload,
                                            .bytes = call.bytes});
    }
    timeline_.readbacks.push_back(
        {.time = time,
         .device = device,
         .stream = stream,
         .call = index,
         .memory = memory_of_log(call.memory),
         .bytes = call.bytes,
         .buffer = call.buffer == 0
                       ? 0
                       : log_.buffers.try_emplace(call.buffer, log_.buffers.size() + 1).first->second,
         .offset = call.offset,
         .rows = call.rows,
         .pitch = call.pitch,
         .faulted_bytes = call.faulted_bytes});
  }

  Timeline timeline_;
  UserFrames user_frames_;
  std::map<UserStack, Caller> callers_;
  std::vector<const Caller*> callers_of_calls_;
  bool reached_limit_ = false;
  std::size_t untimed_ = 0;
  Log log_;
};

}  // namespace

// The last layer in the list is the nearest to the program.
std::map<std::string, std::string> prepare_layer_logs(const std::filesystem::path& folder,
                                                      const std::filesystem::path& layer) {
  create_file(folder / nothing_lost_file, "");
  const char* others = std::getenv("OPENCL_LAYERS");
  const auto before = others != nullptr && *others != '\0' ? std::string(others) + ":" : "";
  return {{"OPENCL_LAYERS", before + layer.string()}, {log_folder_variable, folder.string()}};
}

bool is_still_logging(const std::filesystem::path& folder) {
  return std::ranges::any_of(logs_in(folder), [](const std::filesystem::path& log) {
    const int file = open(log.c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) return false;
    const bool held = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return held;
  });
}

Timeline read_layer_logs(const std::filesystem::path& folder) {
  LogReader reader;
  for (const auto& log : logs_in(folder)) reader.read(log);
  return reader.finish(!std::filesystem::exists(folder / nothing_lost_file));
}

}  // namespace readbench::inspect
