// CUPTI's activity calls, over the same machine as the CUDA double. Records wait for a full buffer or a
// flush.
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <cstring>
#include <set>
#include <utility>

#include "dispatch/backends/doubles/cupti_samples.hpp"
#include "dispatch/backends/doubles/machine.hpp"

using namespace readbench::doubles;

namespace {

struct Tracer {
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  bool subscribed = false;
  std::set<CUpti_ActivityKind> kinds;
  std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  std::size_t used = 0;
  std::size_t dropped = 0;

  void flush() {
    if (buffer != nullptr) complete(nullptr, 0, std::exchange(buffer, nullptr), size, std::exchange(used, 0));
  }

  template <class Record>
  void append(const Record& record) {
    if (!kinds.contains(record.kind)) return;
    if (used + sizeof record > size) flush();
    std::size_t most_records = 0;
    if (buffer == nullptr) request(&buffer, &size, &most_records);
    if (reinterpret_cast<std::uintptr_t>(buffer) % 8 != 0)
      control().broken_rules.emplace_back("a misaligned buffer");
    std::memcpy(buffer + used, &record, sizeof record);
    used += sizeof record;
  }

  void hear(Activity activity) {
    auto& countdown = control().lose_after;
    if (!activity.to_device && countdown && (*countdown)-- == 0) {
      countdown.reset();
      dropped += control().loss == Loss::dropped ? 1 : 0;
      if (control().loss != Loss::untimed) return;
      activity.start_ns = activity.end_ns = 0;
    }
    const GraphRecords form = activity.in_graph ? control().graph_records : GraphRecords::copies;
    const std::uint32_t graph = activity.in_graph ? 1 : 0;
    if (activity.kernel != nullptr || form == GraphRecords::kernels) {
      const char* const name = activity.kernel != nullptr ? activity.kernel : "memcpy32_post";
      return append(in_graph(kernel_record(name, activity.start_ns, activity.end_ns), graph));
    }
    // Where an older record ends, something else begins.
    const bool counts_copies = control().cupti_version == 0 || control().cupti_version >= 26;
    const auto record = copy_record(activity.bytes, activity.start_ns, activity.end_ns,
                                    counts_copies ? activity.copies : 0xCDCD, activity.to_device);
    append(in_graph(record, graph));
    if (form == GraphRecords::twice) append(in_graph(record, graph));
  }
};

Tracer& tracer() {
  static auto* const instance = new Tracer;
  return *instance;
}

CUptiResult cupti_call(const char* name, const std::function<void()>& body, bool releases = false) {
  return call(name, body, releases) == cudaSuccess ? CUPTI_SUCCESS : CUPTI_ERROR_UNKNOWN;
}

void set_kind(CUpti_ActivityKind kind, bool on) {
  if (on) tracer().kinds.insert(kind);
  if (!on) tracer().kinds.erase(kind);
  control().tracing = !tracer().kinds.empty();
  machine().on_activity = [](const Activity& activity) {
    if (control().tracing) tracer().hear(activity);
  };
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "the double's reason";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = control().cupti_version != 0 ? control().cupti_version : CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc /*callback*/,
                           void* /*data*/) {
  if (control().other_profiler || tracer().subscribed) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  return cupti_call("cuptiSubscribe", [&] {
    *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&tracer());
    tracer().subscribed = true;
    ++control().live_objects;
  });
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
  const auto body = [&] {
    require(tracer().subscribed && static_cast<void*>(subscriber) == &tracer(),
            "there is no such subscriber");
    tracer().subscribed = false;
    --control().live_objects;
  };
  return cupti_call("cuptiUnsubscribe", body, true);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return cupti_call("cuptiActivityRegisterCallbacks", [&] {
    require(tracer().subscribed, "every client must subscribe first");
    require(request != nullptr && complete != nullptr, "a callback is null");
    tracer().request = request;
    tracer().complete = complete;
  });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  return cupti_call("cuptiActivityEnable", [&] {
    require(tracer().request != nullptr, "no callbacks are registered");
    require(kind != CUPTI_ACTIVITY_KIND_KERNEL, "this kind runs kernels one at a time");
    set_kind(kind, true);
  });
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return cupti_call("cuptiActivityDisable", [&] { set_kind(kind, false); }, true);
}

CUptiResult cuptiActivityFlushAll(std::uint32_t /*flag*/) {
  return cupti_call("cuptiActivityFlushAll", [&] {
    require(tracer().request != nullptr, "no callbacks are registered");
    machine().require_idle();
    tracer().flush();
  });
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  return cupti_call("cuptiActivityGetNumDroppedRecords",
                    [&] { *dropped = std::exchange(tracer().dropped, 0); });
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid_bytes,
                                       CUpti_Activity** record) {
  std::uint8_t* next = buffer;
  if (*record != nullptr) {
    const bool is_copy = (*record)->kind == CUPTI_ACTIVITY_KIND_MEMCPY;
    next = reinterpret_cast<std::uint8_t*>(*record) + (is_copy ? sizeof(CopySample) : sizeof(KernelSample));
  }
  if (next >= buffer + valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  if (must_fail("cuptiActivityGetNextRecord")) return CUPTI_ERROR_INVALID_KIND;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
