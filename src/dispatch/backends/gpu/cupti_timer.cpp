// CUPTI is loaded at run time, so that a host without it loses only this timer.
#include <cupti_callbacks.h>
#include <cupti_version.h>
#include <dlfcn.h>

#include <array>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "dispatch/backends/gpu/activity.hpp"
#include "dispatch/backends/gpu/cupti_records.hpp"

namespace readbench::gpu {
namespace {

// CUPTI_ACTIVITY_KIND_KERNEL would run kernels one at a time.
constexpr std::array traced_kinds{CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};

// CUPTI asks for a buffer and clears it inside the first timed call after each flush, so they are small and
// are used again.
constexpr std::size_t record_buffer_bytes = std::size_t{32} << 10;

struct Cupti {
  Cupti() : library(dlopen(READBENCH_CUPTI_LIBRARY, RTLD_NOW | RTLD_LOCAL)) {
    if (library == nullptr) obstacle = dlerror();
    find(result_string, "cuptiGetResultString");
    find(register_callbacks, "cuptiActivityRegisterCallbacks");
    find(enable, "cuptiActivityEnable");
    find(disable, "cuptiActivityDisable");
    find(flush_all, "cuptiActivityFlushAll");
    find(dropped_records, "cuptiActivityGetNumDroppedRecords");
    find(next_record, "cuptiActivityGetNextRecord");
    find(get_version, "cuptiGetVersion");
    find(subscribe, "cuptiSubscribe");
    find(unsubscribe, "cuptiUnsubscribe");
    // An older library of the same file name writes shorter records than we read.
    if (!obstacle && (get_version(&version) != CUPTI_SUCCESS || version < least_cupti_version)) {
      obstacle = READBENCH_CUPTI_LIBRARY " has version " + std::to_string(version) +
                 " of CUPTI, and this build needs " + std::to_string(least_cupti_version) + " or later";
    }
  }

  template <class Function>
  void find(Function& function, const char* name) {
    if (obstacle) return;
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) obstacle = std::string(READBENCH_CUPTI_LIBRARY " has no ") + name;
  }

  template <class Kind>
  void check(CUptiResult result, const char* call) const {
    if (result == CUPTI_SUCCESS) return;
    const char* text = nullptr;
    if (result_string(result, &text) != CUPTI_SUCCESS) text = "an unknown error";
    throw Kind(std::string(call) + " failed: " + text,
               {"run without another profiler attached, or with --timing event"});
  }

  void* library;
  std::optional<std::string> obstacle;
  std::uint32_t version = 0;
  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_callbacks = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush_all = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiGetVersion) get_version = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;

  std::mutex switch_mutex;
  CUpti_SubscriberHandle subscriber = nullptr;
  std::size_t timers = 0;

  // CUPTI calls back from its own thread too, so this is never held across a call that may wait for it.
  std::mutex record_mutex;
  CuptiRecords records;
  std::vector<std::uint8_t*> spare_buffers;
};

// Never destroyed, since CUPTI may hand a buffer back while the process exits.
Cupti& cupti() {
  static auto* const instance = new Cupti;
  return *instance;
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  auto& spare = cupti().spare_buffers;
  const std::scoped_lock lock(cupti().record_mutex);
  // Without a buffer, CUPTI counts its records as dropped.
  *buffer = spare.empty() ? new (std::nothrow) std::uint8_t[record_buffer_bytes] : spare.back();
  if (!spare.empty()) spare.pop_back();
  *size = *buffer == nullptr ? 0 : record_buffer_bytes;
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t valid_bytes) {
  if (buffer == nullptr) return;
  const std::scoped_lock lock(cupti().record_mutex);
  cupti().records.read({buffer, valid_bytes}, cupti().next_record, cupti().version);
  cupti().spare_buffers.push_back(buffer);
}

// We enable no callback.
void CUPTIAPI ignore_call(void* /*data*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                          const void* /*details*/) {}

// An error here leaves tracing on, which the next timer would turn on anyway.
void stop_tracing() {
  for (const auto kind : traced_kinds) cupti().disable(kind);
  cupti().flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  cupti().unsubscribe(cupti().subscriber);
}

// Every client must subscribe first. That is refused beside another profiler, whose buffers we would take
// over.
void subscribe_to_cupti() {
  auto& api = cupti();
  const CUptiResult subscribed = api.subscribe(&api.subscriber, ignore_call, nullptr);
  if (subscribed == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Unavailable("another profiler, such as Nsight Systems, has CUPTI",
                      {"run without it, or with --timing event"});
  }
  api.check<Unavailable>(subscribed, "cuptiSubscribe");
  if (const auto status = api.register_callbacks(lend_buffer, take_buffer); status != CUPTI_SUCCESS) {
    api.unsubscribe(api.subscriber);
    api.check<Unavailable>(status, "cuptiActivityRegisterCallbacks");
  }
}

class CuptiTimer final : public ActivityTimer {
 public:
  CuptiTimer() {
    auto& api = cupti();
    const std::scoped_lock lock(api.switch_mutex);
    if (api.timers == 0) subscribe_to_cupti();
    try {
      for (const auto kind : traced_kinds) {
        if (api.timers == 0) api.check<Unavailable>(api.enable(kind), "cuptiActivityEnable");
      }
      take_seconds({});
    } catch (const Error&) {
      if (api.timers == 0) stop_tracing();
      throw;
    }
    ++api.timers;
  }

  ~CuptiTimer() override {
    const std::scoped_lock lock(cupti().switch_mutex);
    if (--cupti().timers == 0) stop_tracing();
  }

  CuptiTimer(const CuptiTimer&) = delete;
  CuptiTimer& operator=(const CuptiTimer&) = delete;

  double take_seconds(const EnqueuedWork& work) override {
    auto& api = cupti();
    // A plain flush completes the records of finished work. It keeps back a buffer with any incomplete one,
    // which the forced flush then hands over to be counted as lost.
    const auto flushed = api.flush_all(0);
    const auto forced = api.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    std::size_t dropped = 0;
    const auto counted_drops = api.dropped_records(nullptr, 0, &dropped);
    const auto records = [&] {
      const std::scoped_lock lock(api.record_mutex);
      return std::exchange(api.records, {});
    }();
    api.check<Failure>(flushed, "cuptiActivityFlushAll");
    api.check<Failure>(forced, "cuptiActivityFlushAll");
    api.check<Failure>(counted_drops, "cuptiActivityGetNumDroppedRecords");
    return work.empty() ? 0 : records.seconds(work, dropped);
  }
};

}  // namespace

std::optional<std::string> activity_obstacle() { return cupti().obstacle; }

std::unique_ptr<ActivityTimer> start_activity_timer() { return std::make_unique<CuptiTimer>(); }

}  // namespace readbench::gpu
