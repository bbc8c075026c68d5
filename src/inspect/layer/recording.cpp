#include "inspect/layer/recording.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "inspect/layer/new_pages.hpp"

namespace readbench::inspect {
namespace {

// Asking for a command's state takes a lock that the driver's own threads need. So a run of reads that do not
// block is looked at only once it is this long, or when something else is called.
constexpr std::size_t most_uncollected_reads = 4096;

std::int64_t monotonic_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A forked child has a new recording, and its thread a new id.
std::uint32_t this_thread_in(const Recording* recording) {
  thread_local const Recording* known_in = nullptr;
  thread_local std::uint32_t thread = 0;
  if (std::exchange(known_in, recording) != recording) thread = static_cast<std::uint32_t>(gettid());
  return thread;
}

// A blocking write may return before its command has ended.
bool is_blocking_read(const LoggedCall& call) { return call.blocking && call.kind == CommandKind::readback; }

std::uint64_t handle_number(const void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

}  // namespace

void AddressRanges::add(const void* start, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  sizes_[start] = bytes;
}

void AddressRanges::remove(const void* start) {
  const std::scoped_lock lock(mutex_);
  sizes_.erase(start);
}

const void* AddressRanges::holding(const void* address) {
  const std::scoped_lock lock(mutex_);
  auto range = sizes_.upper_bound(address);
  if (range == sizes_.begin()) return nullptr;
  --range;
  return handle_number(address) - handle_number(range->first) < range->second ? range->first : nullptr;
}

void Recording::add_queue(cl_command_queue handle, AskedProperties asked) {
  cl_device_id device = nullptr;
  cl_bool shares_memory = CL_FALSE;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a device's handle is a pointer.
  if (driver_.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof device, static_cast<void*>(&device),
                                    nullptr) == CL_SUCCESS)
    driver_.clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof shares_memory, &shares_memory,
                            nullptr);
  cl_command_queue_properties properties = 0;
  driver_.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  const std::scoped_lock lock(mutex_);
  queues_by_handle_[handle] = &queues_.emplace_back(
      Queue{.number = static_cast<std::uint32_t>(queues_.size() + 1),
            .device = devices_.try_emplace(device, static_cast<std::uint16_t>(devices_.size())).first->second,
            .shares_memory = shares_memory == CL_TRUE,
            .out_of_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0,
            .asked = std::move(asked)});
}

// A queue from an extension's function is first seen when it is used.
Recording::Queue& Recording::queue_for(cl_command_queue handle) {
  for (;; add_queue(handle, {})) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = queues_by_handle_.find(handle); found != queues_by_handle_.end())
      return *found->second;
  }
}

Recording::AskedProperties Recording::asked_properties(cl_command_queue handle) {
  return queue_for(handle).asked;
}

void Recording::add_foreign_event(cl_event event) {
  log_.add({.kind = EntryKind::foreign_event, .foreign_event = handle_number(event)});
}

void Recording::note(const std::string& text) {
  const auto id = log_.text(text);
  const std::scoped_lock lock(mutex_);
  if (notes_.insert(id).second) log_.add({.kind = EntryKind::note, .note = id});
}

LogEntry Recording::begin(const Request& request) {
  const auto stacks = stacks_.current();
  LoggedCall call{.thread = this_thread_in(this),
                  .function = log_.text(request.function),
                  .native_stack = stacks.native,
                  .script_stack = stacks.script,
                  .kind = request.kind,
                  .blocking = request.blocking,
                  .bytes = request.bytes,
                  .buffer = handle_number(request.buffer),
                  .offset = request.offset,
                  .rows = request.rows,
                  .pitch = request.pitch};
  if (request.kernel != nullptr) {
    std::array<char, 1024> name{};
    driver_.clGetKernelInfo(request.kernel, CL_KERNEL_FUNCTION_NAME, name.size() - 1, name.data(), nullptr);
    call.kernel = log_.text(name.data());
  }
  if (request.kind != CommandKind::readback) {
    if (request.kind != CommandKind::wait) forget_pages();
  } else if (request.destination == nullptr || pinned.holding(request.destination) != nullptr) {
    call.memory = LoggedMemory::pinned;
  } else {
    call.faulted_bytes = bytes_without_pages(request.destination, request.bytes);
  }
  call.call_start = monotonic_now();
  // The program is about to wait anyway.
  if (request.kind == CommandKind::wait) collect();
  return {.kind = EntryKind::call, .call = call};
}

// A call is logged before it returns and not before it is made, so that the log has an event's handles in the
// order in which the driver gave them out.
void Recording::end(const Request& request, LogEntry& entry, cl_event event, bool program_has_event) {
  auto& call = entry.call;
  call.call_end = monotonic_now();
  Queue* queue = request.queue != nullptr ? &queue_for(request.queue) : nullptr;
  if (queue != nullptr) {
    call.queue = queue->number;
    call.device = queue->device;
    call.out_of_order = queue->out_of_order;
    if (queue->shares_memory && call.memory == LoggedMemory::pageable) call.memory = LoggedMemory::shared;
  }
  if (program_has_event) call.event = handle_number(event);
  const auto logged = log_.add(entry);
  for (auto rest = request.awaited; !rest.empty();) {
    LoggedWaitList list{.call = logged.id};
    const auto count = std::min(rest.size(), list.events.size());
    std::ranges::transform(rest.first(count), list.events.begin(), handle_number);
    log_.add({.kind = EntryKind::wait_list, .wait_list = list});
    rest = rest.subspan(count);
  }

  bool due = request.blocking || request.kind != CommandKind::readback;
  if (event != nullptr && logged.entry != nullptr) {
    if (program_has_event) driver_.clRetainEvent(event);
    const std::scoped_lock lock(mutex_);
    enqueued_.push_back({&logged.entry->call, queue, event});
    due = due || enqueued_.size() >= most_uncollected_reads;
  } else if (event != nullptr && !program_has_event) {
    driver_.clReleaseEvent(event);
  }
  if (due) collect();
}

void Recording::collect() {
  // Acquiring the count shows us the last collector's work. A request that comes meanwhile gets another
  // round.
  if (collect_requests_.fetch_add(1, std::memory_order_acq_rel) != 0) return;
  for (int served = 1; served != 0;
       served = collect_requests_.fetch_sub(served, std::memory_order_acq_rel) - served) {
    {
      const std::scoped_lock lock(mutex_);
      arrivals_.swap(enqueued_);
    }
    for (const auto& command : arrivals_) {
      if (command.queue->unfinished.empty()) busy_queues_.push_back(command.queue);
      command.queue->unfinished.push_back(command);
    }
    arrivals_.clear();
    std::erase_if(busy_queues_, [&](Queue* queue) {
      auto& unfinished = queue->unfinished;
      // In order, one look at the last can stand for a look at each.
      const bool all_ended = !queue->out_of_order && has_ended(unfinished.back());
      for (; !unfinished.empty() && (all_ended || has_ended(unfinished.front())); unfinished.pop_front())
        log_times(unfinished.front());
      return unfinished.empty();
    });
  }
}

bool Recording::has_ended(const Command& command) const {
  if (is_blocking_read(*command.call)) return true;
  cl_int status = CL_COMPLETE;
  driver_.clGetEventInfo(command.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status <= CL_COMPLETE;
}

// A command that failed has no times.
void Recording::log_times(const Command& command) const {
  auto& call = *command.call;
  bool timed = true;
  const auto device_time = [&](cl_profiling_info moment) {
    cl_ulong time = 0;
    timed = timed &&
            driver_.clGetEventProfilingInfo(command.event, moment, sizeof time, &time, nullptr) == CL_SUCCESS;
    return static_cast<std::int64_t>(time);
  };
  const auto queued = device_time(CL_PROFILING_COMMAND_QUEUED);
  const auto start = std::max(queued, device_time(CL_PROFILING_COMMAND_START));
  const auto end = std::max(start, device_time(CL_PROFILING_COMMAND_END));
  driver_.clReleaseEvent(command.event);
  if (!timed) return;

  // The device has a clock of its own. The command was queued during its call, which bounds the offset
  // between the two. Moving it no further than that demands keeps commands in their order, and follows a
  // drift.
  const auto least = call.call_start - queued;
  const auto most = call.call_end - (is_blocking_read(call) ? end : queued);
  const auto offset = std::max(std::min(command.queue->clock_offset.value_or(least), most), least);
  command.queue->clock_offset = offset;
  call.start = start + offset;
  call.end = end + offset;
}

}  // namespace readbench::inspect
