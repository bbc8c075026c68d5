#include "dispatch/backends/doubles/machine.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

namespace readbench::doubles {
namespace {

constexpr std::byte unwritten{0xCD};
constexpr std::size_t margin_bytes = 256;
constexpr std::uintptr_t mapped_bit = std::uintptr_t{1} << 63;
constexpr auto invalid_handle = GPU_EITHER(cudaErrorInvalidResourceHandle, hipErrorInvalidHandle);
constexpr auto out_of_memory = GPU_EITHER(cudaErrorMemoryAllocation, hipErrorOutOfMemory);

std::uintptr_t address_of(const void* memory) { return reinterpret_cast<std::uintptr_t>(memory); }

}  // namespace

Machine& machine() {
  static auto* const instance = new Machine;
  return *instance;
}

int& Machine::current_device() {
  thread_local int device = 0;
  return device;
}

void* Machine::allocate(std::size_t bytes) {
  std::size_t used = 0;
  for (const auto& [start, allocation] : allocations_) {
    if (allocation.device == current_device()) used += allocation.bytes;
  }
  if (bytes > device_bytes - used) throw BrokenRule{out_of_memory, ""};
  const auto start = std::exchange(next_address_, next_address_ + 2 * device_bytes);
  allocations_[start] = {current_device(), bytes, std::vector(bytes + margin_bytes, unwritten)};
  ++control().live_objects;
  return reinterpret_cast<void*>(start);
}

void Machine::free(void* memory) {
  require_idle();
  const auto node = allocations_.extract(address_of(memory));
  require(!node.empty(), "the pointer is not the start of an allocation");
  --control().live_objects;
  const auto& storage = node.mapped().storage;
  require(
      std::all_of(storage.end() - margin_bytes, storage.end(), [](std::byte b) { return b == unwritten; }),
      "a kernel wrote past the end of this allocation");
}

std::byte* Machine::resolve(const void* memory, std::size_t bytes, int device) {
  if (address_of(memory) >= mapped_bit) {
    require_page_locked(address_of(memory) - mapped_bit, bytes);
    return reinterpret_cast<std::byte*>(address_of(memory) - mapped_bit);
  }
  auto found = allocations_.upper_bound(address_of(memory));
  require(found != allocations_.begin(), "the pointer is not to device memory");
  auto& [start, allocation] = *--found;
  const std::size_t offset = address_of(memory) - start;
  require(offset <= allocation.bytes && bytes <= allocation.bytes - offset,
          "the range leaves its allocation");
  require(allocation.device == device, "the memory is another device's");
  return allocation.storage.data() + offset;
}

void Machine::check_host(const void* memory, std::size_t bytes) const {
  const auto first = address_of(memory);
  require(first != 0 && first < first_device_address, "the pointer is not to host memory");
  for (const auto& [start, range] : host_ranges_) {
    const bool starts_inside = first >= start && first < start + range.bytes;
    require(!starts_inside || first + bytes <= start + range.bytes,
            "the range leaves its page-locked memory");
  }
}

void Machine::require_page_locked(std::uintptr_t first, std::size_t bytes) const {
  const auto holds = [&](const auto& entry) {
    return first >= entry.first && first + bytes <= entry.first + entry.second.bytes;
  };
  require(std::ranges::any_of(host_ranges_, holds), "the host's memory is not page-locked");
}

void* Machine::mapped_address(void* memory) const {
  require_page_locked(address_of(memory), 1);
  return reinterpret_cast<void*>(address_of(memory) + mapped_bit);
}

void* Machine::host_end_of_batch(const void* memory, std::size_t bytes) const {
  const auto first = address_of(memory);
  if (first >= mapped_bit) {
    require_page_locked(first - mapped_bit, bytes);
    return reinterpret_cast<void*>(first - mapped_bit);
  }
  for (const auto& [start, range] : host_ranges_) {
    require(control().host_address_reaches_registered || !range.registered || first - start >= range.bytes,
            "the device cannot reach registered memory by the host's address");
  }
  return reinterpret_cast<void*>(first);
}

void Machine::add_host(void* memory, HostRange range) {
  for (const auto& [start, other] : host_ranges_) {
    require(address_of(memory) >= start + other.bytes || address_of(memory) + range.bytes <= start,
            "the range is page-locked already", GPU(ErrorHostMemoryAlreadyRegistered));
  }
  host_ranges_[address_of(memory)] = range;
  ++control().live_objects;
}

void Machine::remove_host(void* memory, bool registered) {
  require_idle();
  const auto found = host_ranges_.find(address_of(memory));
  require(found != host_ranges_.end() && found->second.registered == registered,
          "the pointer did not come from the matching call");
  host_ranges_.erase(found);
  --control().live_objects;
}

FakeStream& Machine::stream(gpu::Stream handle, bool may_capture) {
  require(streams.contains(handle), "the stream is null or unknown", invalid_handle);
  require(may_capture || !streams.at(handle).capture, "the stream is capturing",
          GPU(ErrorStreamCaptureUnsupported));
  return streams.at(handle);
}

FakeEvent& Machine::event(gpu::Event handle) {
  require(events.contains(handle), "the event is unknown", invalid_handle);
  return events.at(handle);
}

void Machine::enqueue(FakeStream& stream, Activity activity, std::function<void()> work) {
  if (activity.planted_ns != 0) {
    const int engine = activity.kernel != nullptr ? 2 : activity.to_device ? 1 : 0;
    HostTime& engine_busy_until = engines_busy_until_[{stream.device, control().one_engine ? 0 : engine}];
    const auto start = std::max({std::chrono::steady_clock::now(), engine_busy_until, stream.busy_until});
    stream.busy_until = engine_busy_until = start + std::chrono::nanoseconds(activity.planted_ns);
  }
  stream.pending.emplace_back([this, activity, work = std::move(work)]() mutable {
    work();
    activity.start_ns = clock_ns + control().queue_ns;
    activity.end_ns = clock_ns = activity.start_ns + command_ns * activity.copies + activity.planted_ns;
    if (on_activity) on_activity(activity);
  });
}

void Machine::synchronize(FakeStream& stream) {
  for (const auto& work : std::exchange(stream.pending, {})) work();
}

void Machine::require_idle() const {
  for (const auto& [handle, stream] : streams) require(stream.pending.empty(), "work was not waited for");
}

gpu::Status call(const char* name, const std::function<void()>& body, bool releases) {
  static auto& turn = *new std::mutex;
  const std::scoped_lock lock(turn);
  const bool fails = must_fail(name);
  try {
    if (!fails || (releases && !control().sticky)) body();
  } catch (const BrokenRule& broken) {
    if (!broken.rule.empty()) control().broken_rules.push_back(std::string(name) + ": " + broken.rule);
    return broken.status;
  }
  if (!fails) return GPU(Success);
  return control().fail_for_memory ? out_of_memory : GPU(ErrorUnknown);
}

}  // namespace readbench::doubles
