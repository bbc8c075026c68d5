// What the layer knows of one process. Any thread may call it, and so may a driver's callback: no lock of
// ours is held across a call into the driver.
#pragma once

#include <CL/cl_icd.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "inspect/layer/call_stacks.hpp"
#include "inspect/layer/log_writer.hpp"

namespace readbench::inspect {

// A call of the program, as the layer sees it before passing it on.
struct Request {
  CommandKind kind = CommandKind::other;
  bool blocking = false;
  std::size_t bytes = 0;
  cl_kernel kernel = nullptr;

  // Of a readback.
  const void* buffer = nullptr;
  std::size_t offset = 0;
  const void* destination = nullptr;  // null for a map
  std::size_t rows = 0;
  std::size_t pitch = 0;

  const char* function = "";  // a literal
  cl_command_queue queue = nullptr;
  std::span<const cl_event> awaited;
};

// Ranges of memory that do not overlap.
class AddressRanges {
 public:
  void add(const void* start, std::size_t bytes);
  void remove(const void* start);

  // The start of the one that holds `address`, or null.
  [[nodiscard]] const void* holding(const void* address);

 private:
  std::mutex mutex_;
  std::map<const void*, std::size_t> sizes_;
};

class Recording {
 public:
  Recording(const cl_icd_dispatch& driver, const std::string& folder) : driver_(driver), log_(folder) {}

  // `pass_on` makes the call with the place for its event, and returns its status. A call that fails is not
  // logged.
  template <class PassOn>
  cl_int record(const Request& request, cl_event* programs_event, PassOn pass_on) {
    LogEntry entry = begin(request);
    cl_event ours = nullptr;
    const cl_int status = pass_on(programs_event != nullptr ? programs_event : &ours);
    if (status == CL_SUCCESS)
      end(request, entry, programs_event != nullptr ? *programs_event : ours, programs_event != nullptr);
    return status;
  }

  // Logs the device's times of the commands that have ended.
  void collect();

  // An event that no logged command stands behind. Its handle may have been another's.
  void add_foreign_event(cl_event event);

  // Tells the user of something that the layer cannot see.
  void note(const std::string& text);

  // What the program asked for, to which the layer has added profiling.
  struct AskedProperties {
    bool profiling = true;
    std::vector<cl_queue_properties> list;
  };
  void add_queue(cl_command_queue handle, AskedProperties asked);
  AskedProperties asked_properties(cl_command_queue handle);

  AddressRanges pinned;  // reads into a mapped CL_MEM_ALLOC_HOST_PTR buffer are OpenCL's way to pinned memory
  AddressRanges svm;

 private:
  struct Queue;

  struct Command {
    LoggedCall* call = nullptr;
    Queue* queue = nullptr;
    cl_event event = nullptr;
  };

  struct Queue {
    std::uint32_t number = 0;
    std::uint16_t device = 0;
    bool shares_memory = false;
    bool out_of_order = false;
    AskedProperties asked;

    // Only the thread that collects uses these.
    std::deque<Command> unfinished;
    std::optional<std::int64_t> clock_offset;
  };

  LogEntry begin(const Request& request);
  void end(const Request& request, LogEntry& entry, cl_event event, bool program_has_event);
  [[nodiscard]] bool has_ended(const Command& command) const;
  void log_times(const Command& command) const;
  Queue& queue_for(cl_command_queue handle);

  const cl_icd_dispatch& driver_;
  LogWriter log_;
  CallStacks stacks_{log_};

  std::mutex mutex_;
  std::deque<Queue> queues_;
  std::unordered_map<cl_command_queue, Queue*> queues_by_handle_;
  std::map<cl_device_id, std::uint16_t> devices_;
  std::set<EntryId> notes_;
  std::vector<Command> enqueued_;

  // One thread collects at a time, and the others leave their commands to it.
  std::atomic<int> collect_requests_ = 0;
  std::vector<Command> arrivals_;
  std::vector<Queue*> busy_queues_;
};

}  // namespace readbench::inspect
