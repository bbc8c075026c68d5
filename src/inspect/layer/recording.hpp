// What the layer knows of one process. Any thread may call it, and so may a driver's callback: no lock of
// ours is held across a call into the driver.
#pragma once

#include <CL/cl_icd.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "inspect/layer/log_writer.hpp"

namespace readbench::programs {

// A call of the program, as the layer sees it before passing it on.
struct Request {
  SlotTag tag = SlotTag::transfer;
  const char* function = "";  // a literal
  const void* return_address = nullptr;
  cl_command_queue queue = nullptr;
  bool blocking = false;
  cl_kernel kernel = nullptr;
  cl_mem buffer = nullptr;
  const void* destination = nullptr;  // null for a map
  std::size_t bytes = 0;
  std::size_t offset = 0;
  std::size_t rows = 0;
  std::size_t pitch = 0;
};

class Recording {
 public:
  Recording(const cl_icd_dispatch& driver, const std::string& folder) : driver_(driver), log_(folder) {}

  // `pass_on` makes the call with the place for its event, and returns its status. A call that fails is not
  // logged.
  template <class PassOn>
  cl_int record(const Request& request, cl_event* programs_event, PassOn pass_on) {
    Command command = begin(request);
    if (command.slot == nullptr) return pass_on(programs_event);
    const cl_int status = pass_on(programs_event != nullptr ? programs_event : &command.event);
    if (status != CL_SUCCESS) return status;
    end(request, command, programs_event);
    return status;
  }

  // Logs the device's times of the commands that have ended.
  void collect();

  // What the program asked for, to which the layer has added profiling.
  struct QueueWish {
    bool profiling = true;
    std::vector<cl_queue_properties> properties;
  };
  void add_queue(cl_command_queue handle, QueueWish wish);
  QueueWish wish_for(cl_command_queue handle);

  // Reads into a mapped CL_MEM_ALLOC_HOST_PTR buffer are OpenCL's way to pinned memory.
  void add_pinned(const void* start, std::size_t bytes);
  void remove_pinned(const void* start);

 private:
  struct Queue;

  struct Command {
    Slot* slot = nullptr;
    Queue* queue = nullptr;
    cl_event event = nullptr;
    std::uint64_t faults_before = 0;
  };

  struct Queue {
    std::uint32_t number = 0;
    std::uint32_t device = 0;
    bool shares_memory = false;
    QueueWish wish;

    // Only the thread that collects uses these.
    std::deque<Command> unfinished;
    std::int64_t clock_offset = 0;
  };

  struct Caller {
    std::uint32_t name = 0;
    bool is_wrapper = false;
  };

  Command begin(const Request& request);
  void end(const Request& request, Command command, const cl_event* programs_event);
  [[nodiscard]] std::uint64_t faults_so_far() const;
  bool count_faults_before(LoggedCall& call, Command& command) const;
  bool finish(const Command& command);
  Queue& queue_for(cl_command_queue handle);
  Caller caller_at(const void* return_address);
  std::uint32_t caller_of(const Request& request);
  [[nodiscard]] bool is_pinned(const void* address) const;

  const cl_icd_dispatch& driver_;

  std::mutex mutex_;
  LogWriter log_;
  std::deque<Queue> queues_;
  std::unordered_map<cl_command_queue, Queue*> queues_by_handle_;
  std::map<cl_device_id, std::uint32_t> devices_;
  std::unordered_map<const char*, std::uint32_t> functions_;
  std::unordered_map<const void*, Caller> callers_;
  std::map<std::uintptr_t, std::size_t> pinned_;
  std::vector<Command> enqueued_;

  // One thread collects at a time, and the others leave their commands to it.
  std::atomic<int> collect_requests_ = 0;
  std::vector<Command> arrivals_;
  std::vector<Queue*> busy_queues_;
  std::uint64_t faults_assigned_ = 0;
};

}  // namespace readbench::programs
