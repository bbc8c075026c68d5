// PyTorch's profiler (Kineto), on CUDA and ROCm, and our own recordings, which follow its conventions.
#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <string>

#include "inspect/chrome_events.hpp"
#include "inspect/formats.hpp"
#include "inspect/timeline_builder.hpp"

namespace readbench::inspect {
namespace {

enum class Category { call, copy, transfer, kernel, sync, function, annotation, note, cut_short, other };

// The capitalised names are those of 2021.
Category category_of(std::string_view name) {
  static const std::map<std::string_view, Category> categories{{"cuda_runtime", Category::call},
                                                               {"cuda_driver", Category::call},
                                                               {"opencl_runtime", Category::call},
                                                               {"Runtime", Category::call},
                                                               {"gpu_memcpy", Category::copy},
                                                               {"Memcpy", Category::copy},
                                                               {"gpu_transfer", Category::transfer},
                                                               {"gpu_memset", Category::transfer},
                                                               {"Memset", Category::transfer},
                                                               {"kernel", Category::kernel},
                                                               {"Kernel", Category::kernel},
                                                               {"cuda_sync", Category::sync},
                                                               {"cpu_op", Category::annotation},
                                                               {"Operator", Category::annotation},
                                                               {"python_function", Category::function},
                                                               {"user_annotation", Category::annotation},
                                                               {"readbench_note", Category::note},
                                                               {"readbench_cut_short", Category::cut_short}};
  const auto found = categories.find(name);
  return found == categories.end() ? Category::other : found->second;
}

// Whether a Python frame is the user's own, and not Python's, PyTorch's or code that PyTorch generated.
bool is_users_frame(std::string_view name) {
  const auto starts = [&](std::string_view part) { return name.starts_with(part); };
  return !starts("<built-in") && !starts("<frozen") && !starts("<eval_with_key>") && !starts("nn.Module: ") &&
         !starts("contextlib.py(") && !starts("torch/") && !mentions(name, "/torch/") &&
         !mentions(name, "torchinductor_");
}

Activity activity_of_copy(std::string_view name) {
  if (mentions(name, "DtoH") || mentions(name, "AtoH")) return Activity::readback;
  if (mentions(name, "HtoD") || mentions(name, "HtoA")) return Activity::upload;
  for (const auto* way : {"DtoD", "PtoP", "HtoH", "AtoA", "AtoD", "DtoA"}) {
    if (mentions(name, way)) return Activity::other_transfer;
  }
  return Activity::unknown_copy;
}

Memory memory_in(std::string_view copy_name) {
  if (mentions(copy_name, "> Pageable")) return Memory::pageable;
  if (mentions(copy_name, "> Pinned")) return Memory::pinned;
  if (mentions(copy_name, "> Unified")) return Memory::unified;
  return mentions(copy_name, "> Shared") ? Memory::shared : Memory::unknown;
}

// Zero where it is absent, and nothing where it is no size.
std::optional<std::uint64_t> size_in(const ChromeEvent& event, Field field) {
  if (event[field].empty()) return 0;
  const auto size = static_cast<std::uint64_t>(event.integer(field).value_or(-1));
  return size > max_copy_bytes ? std::nullopt : std::optional(size);
}

Correlation correlation_in(const ChromeEvent& event) {
  return {.number = event.integer(Field::correlation).value_or(Correlation::none)};
}

class ChromeReader {
 public:
  explicit ChromeReader(TraceBytes& bytes) : bytes_(bytes) {}

  Timeline read() {
    for_each_chrome_event(bytes_, [&](const ChromeEvent& event) { add(event); });
    return builder_.finish();
  }

 private:
  void add(const ChromeEvent& event) {
    const auto category = category_of(event[Field::cat]);
    if (event.damaged) return builder_.skip_event(category == Category::copy);
    if (event[Field::ph] != "X") return;
    if (category == Category::other) return refuse_other_device(event[Field::cat]);
    const auto name = event[Field::name];
    if (category == Category::note)
      return timeline_.notes.push_back(timeline_.names[name_of(event, Field::name)]);
    if (category == Category::cut_short) {
      timeline_.cut_short = timeline_.names[name_of(event, Field::name)];
      return;
    }
    const auto time = event.time();
    if (!time) return builder_.skip_event(category == Category::copy);
    switch (category) {
      case Category::call: return add_call(event, *time);
      case Category::copy: return add_work(event, *time, activity_of_copy(name));
      case Category::transfer: return add_work(event, *time, Activity::other_transfer);
      case Category::kernel: return add_work(event, *time, Activity::kernel);
      case Category::sync: return add_sync(event);
      case Category::function:
        if (is_users_frame(name)) builder_.add_scope(*time, thread_of(event), name, ScopeKind::function);
        return;
      default: return builder_.add_scope(*time, thread_of(event), name, ScopeKind::annotation);
    }
  }

  // Such as xpu_runtime. Its copies and waits have names of their own, which we would misread.
  void refuse_other_device(std::string_view category) const {
    if (!category.ends_with("_runtime")) return;
    bytes_.refuse("this trace is of a device that readbench does not know (" +
                      std::string(category.substr(0, 40)) + "); it reads CUDA, ROCm and OpenCL",
                  ways_to_trace());
  }

  Id name_of(const ChromeEvent& event, Field field) { return timeline_.names.add(event[field]); }

  Id either_name(const ChromeEvent& event, Field one, Field other) {
    return name_of(event, event[one].empty() ? other : one);
  }

  Id thread_of(const ChromeEvent& event) {
    return timeline_.threads.add({name_of(event, Field::pid), name_of(event, Field::tid)});
  }

  Id device_of(const ChromeEvent& event) {
    return timeline_.devices.add({name_of(event, Field::pid), either_name(event, Field::device, Field::pid)});
  }

  void add_call(const ChromeEvent& event, Interval time) {
    const auto name = event[Field::name];
    const auto kind = event[Field::blocking] == "1" ? CallKind::blocking_copy : kind_of_call(name);
    if (!kind) return;
    const auto call = builder_.add_call({.time = time,
                                         .thread = thread_of(event),
                                         .name = name_of(event, Field::name),
                                         .caller = name_of(event, Field::caller),
                                         .kind = *kind,
                                         .dependencies_known = event.has(Field::after),
                                         .location = name_of(event, Field::location)},
                                        correlation_in(event));
    const auto after = event[Field::after];
    for (const auto *next = after.data(), *end = next + after.size(); next < end; ++next) {
      Correlation on;
      next = std::from_chars(next, end, on.number).ptr;
      builder_.add_dependency(call, on);
      if (next == end) break;
    }
    if (!name.starts_with("hipMemcpy")) return;
    // hipMemcpyKind, of which 4 leaves the direction to the pointers.
    constexpr std::array by_kind{Activity::other_transfer, Activity::upload, Activity::readback,
                                 Activity::other_transfer};
    const auto number = static_cast<std::uint64_t>(event.integer(Field::kind).value_or(-1));
    builder_.add_hip_copy(call,
                          {number < by_kind.size() ? by_kind.at(number) : activity_of_copy(name),
                           std::max(size_in(event, Field::bytes), size_in(event, Field::size)).value_or(0)});
  }

  void add_work(const ChromeEvent& event, Interval time, Activity activity) {
    const auto bytes = size_in(event, Field::bytes);
    if (!bytes) return builder_.skip_event(activity == Activity::readback);
    const auto or_unknown = [&](Field field) { return size_in(event, field).value_or(0); };
    builder_.add_event({.details = {.time = time,
                                    .device = device_of(event),
                                    .stream = either_name(event, Field::stream, Field::tid),
                                    .memory = activity == Activity::readback ? memory_in(event[Field::name])
                                                                             : Memory::unknown,
                                    .bytes = *bytes,
                                    .buffer = or_unknown(Field::buffer),
                                    .offset = or_unknown(Field::offset),
                                    .rows = or_unknown(Field::rows),
                                    .pitch = or_unknown(Field::pitch),
                                    .faulted_bytes = or_unknown(Field::faulted_bytes)},
                        .correlation = correlation_in(event),
                        .name = name_of(event, Field::name),
                        .activity = activity});
  }

  void add_sync(const ChromeEvent& event) {
    StreamWait wait{.call = correlation_in(event), .device = device_of(event)};
    if (event[Field::name] == "Stream Sync") {
      wait.source = name_of(event, Field::stream);
      wait.before = wait.call.number;
    } else {
      wait.source = name_of(event, Field::wait_on_stream);
      wait.before = event.integer(Field::event_record).value_or(-1);
      if (event[Field::name] == "Stream Wait Event") wait.waiting_stream = name_of(event, Field::stream);
    }
    if (wait.before >= 0) builder_.add_stream_wait(wait);
  }

  TraceBytes& bytes_;
  TimelineBuilder builder_;
  Timeline& timeline_ = builder_.timeline;
};

}  // namespace

Timeline read_chrome_trace(TraceBytes& bytes) { return ChromeReader(bytes).read(); }

}  // namespace readbench::inspect
