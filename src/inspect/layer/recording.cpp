#include "inspect/layer/recording.hpp"

#include <execinfo.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <span>
#include <utility>

#include "inspect/layer/functions.hpp"

namespace readbench::programs {
namespace {

std::int64_t monotonic_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// To count page faults is a system call, which costs as much as all the rest of a recorded call. So only a
// read of this size has a count of its own. Smaller ones that follow each other closely share one for each
// such size.
constexpr std::uint64_t counted_bytes = 64 << 10;
constexpr std::int64_t longest_pause = 200'000;

struct SmallReads {
  std::int64_t last_end = 0;
  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> faults_before;
};
thread_local SmallReads small_reads;

// A forked child has a new recording, and its thread a new id.
std::uint32_t this_thread_in(const Recording* recording) {
  thread_local const Recording* known_in = nullptr;
  thread_local std::uint32_t thread = 0;
  if (std::exchange(known_in, recording) != recording) thread = static_cast<std::uint32_t>(gettid());
  return thread;
}

}  // namespace

void Recording::add_queue(cl_command_queue handle, QueueWish wish) {
  cl_device_id device = nullptr;
  cl_bool shares_memory = CL_FALSE;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a device's handle is a pointer.
  if (driver_.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof device, static_cast<void*>(&device),
                                    nullptr) == CL_SUCCESS)
    driver_.clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof shares_memory, &shares_memory,
                            nullptr);
  const std::scoped_lock lock(mutex_);
  queues_by_handle_[handle] = &queues_.emplace_back(
      Queue{.number = static_cast<std::uint32_t>(queues_.size()),
            .device = devices_.try_emplace(device, static_cast<std::uint32_t>(devices_.size())).first->second,
            .shares_memory = shares_memory == CL_TRUE,
            .wish = std::move(wish)});
}

// A queue from an extension's function is first seen when it is used.
Recording::Queue& Recording::queue_for(cl_command_queue handle) {
  for (;; add_queue(handle, {})) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = queues_by_handle_.find(handle); found != queues_by_handle_.end())
      return *found->second;
  }
}

Recording::QueueWish Recording::wish_for(cl_command_queue handle) { return queue_for(handle).wish; }

void Recording::add_pinned(const void* start, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  pinned_[reinterpret_cast<std::uintptr_t>(start)] = bytes;
}

void Recording::remove_pinned(const void* start) {
  const std::scoped_lock lock(mutex_);
  pinned_.erase(reinterpret_cast<std::uintptr_t>(start));
}

bool Recording::is_pinned(const void* address) const {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  auto range = pinned_.upper_bound(number);
  if (range == pinned_.begin()) return false;
  --range;
  return number - range->first < range->second;
}

Recording::Caller Recording::caller_at(const void* return_address) {
  std::unique_lock lock(mutex_);
  if (const auto known = callers_.find(return_address); known != callers_.end()) return known->second;
  lock.unlock();  // the dynamic loader has a lock of its own
  const auto function = function_at(static_cast<const char*>(return_address) - 1);
  lock.lock();
  return callers_[return_address] = {log_.name(function.name), function.is_wrapper};
}

// Loaders jump to a layer, so the return address is most often the program's. Unwinding takes microseconds,
// which only a read is worth.
std::uint32_t Recording::caller_of(const Request& request) {
  auto caller = caller_at(request.return_address);
  if (!caller.is_wrapper || request.tag != SlotTag::readback) return caller.name;
  std::array<void*, 12> stack{};
  const auto frames = std::span(stack).first(backtrace(stack.data(), stack.size()));
  for (auto frame = std::ranges::find(frames, request.return_address);
       frame != frames.end() && caller.is_wrapper; ++frame)
    caller = caller_at(*frame);
  return caller.name;
}

Recording::Command Recording::begin(const Request& request) {
  std::array<char, 512> kernel{};
  if (request.kernel != nullptr)
    driver_.clGetKernelInfo(request.kernel, CL_KERNEL_FUNCTION_NAME, kernel.size() - 1, kernel.data(),
                            nullptr);
  if (request.tag != SlotTag::wait && request.queue == nullptr) return {};
  Command command{.queue = request.tag == SlotTag::wait ? nullptr : &queue_for(request.queue)};
  LoggedCall call{.thread = this_thread_in(this),
                  .caller = caller_of(request),
                  .blocking = request.blocking,
                  .bytes = request.bytes,
                  .buffer = reinterpret_cast<std::uintptr_t>(request.buffer),
                  .offset = request.offset,
                  .rows = request.rows,
                  .pitch = request.pitch};
  {
    const std::scoped_lock lock(mutex_);
    auto& function = functions_[request.function];
    if (function == 0) function = log_.name(request.function);
    call.function = function;
    if (request.kernel != nullptr) call.kernel = log_.name(kernel.data());
    if (command.queue != nullptr) {
      call.device = command.queue->device;
      call.queue = command.queue->number;
      if (command.queue->shares_memory) call.memory = LoggedMemory::shared;
      if (request.destination == nullptr || is_pinned(request.destination))
        call.memory = LoggedMemory::pinned;
    }
    command.slot = log_.take();
  }
  if (command.slot == nullptr) return command;
  call.call_start = monotonic_now();
  if (request.tag == SlotTag::readback && count_faults_before(call, command))
    call.call_start = monotonic_now();
  command.slot->call = call;
  return command;
}

// Of the whole process, since a driver may copy on a thread of its own.
std::uint64_t Recording::faults_so_far() const { return page_faults(RUSAGE_SELF) - log_.own_faults(); }

// Returns whether it took a count.
bool Recording::count_faults_before(LoggedCall& call, Command& command) const {
  if (call.bytes >= counted_bytes) {
    command.faults_before = faults_so_far();
    return true;
  }
  if (call.call_start - small_reads.last_end > longest_pause) {
    small_reads = {};
    return false;
  }
  const bool due = !small_reads.faults_before || small_reads.bytes >= counted_bytes;
  if (due) {
    const auto faults = faults_so_far();
    call.faults = faults - std::min(faults, small_reads.faults_before.value_or(faults));
    small_reads = {.faults_before = faults};
  }
  small_reads.bytes += call.bytes;
  return due;
}

void Recording::end(const Request& request, Command command, const cl_event* programs_event) {
  command.slot->call.call_end = monotonic_now();
  const bool small_read = request.tag == SlotTag::readback && request.bytes < counted_bytes;
  small_reads.last_end = small_read ? command.slot->call.call_end : 0;
  publish(*command.slot, request.tag);
  if (command.queue != nullptr) {
    if (programs_event != nullptr) driver_.clRetainEvent(command.event = *programs_event);
    const std::scoped_lock lock(mutex_);
    enqueued_.push_back(command);
  }
  collect();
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
      while (!queue->unfinished.empty() && finish(queue->unfinished.front())) queue->unfinished.pop_front();
      return queue->unfinished.empty();
    });
  }
}

// Returns false while the command is still to run.
bool Recording::finish(const Command& command) {
  auto& call = command.slot->call;
  cl_int status = CL_COMPLETE;
  if (!call.blocking)
    driver_.clGetEventInfo(command.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  if (status > CL_COMPLETE) return false;

  if (command.slot->tag == SlotTag::readback && call.bytes >= counted_bytes) {
    // Reads that are under way together share their faults, and the first to end takes those so far.
    const auto faults = faults_so_far();
    call.faults = faults - std::min(faults, std::max(command.faults_before, faults_assigned_));
    faults_assigned_ = std::max(faults, faults_assigned_);
  }
  bool timed = status == CL_COMPLETE;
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
  if (!timed) return true;

  // The device has a clock of its own. The command was queued during its call, which bounds the offset
  // between the two. Moving it no further than that demands keeps commands in their order, and follows a
  // drift.
  auto& offset = command.queue->clock_offset;
  if (offset == 0) offset = call.call_start - queued;
  const auto latest = call.call_end - (call.blocking ? end : queued);
  offset = std::max(std::min(offset, latest), call.call_start - queued);
  call.start = start + offset;
  call.end = end + offset;
  return true;
}

}  // namespace readbench::programs
