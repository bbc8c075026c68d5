// PyTorch's profiler (Kineto), on CUDA and ROCm, and our own recordings, which follow its conventions.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "inspect/chrome_events.hpp"
#include "inspect/formats.hpp"

namespace readbench::programs {
namespace {

enum class Category { call, copy, transfer, kernel, operation, function, annotation, other };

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
                                                               {"cpu_op", Category::operation},
                                                               {"Operator", Category::operation},
                                                               {"python_function", Category::function},
                                                               {"user_annotation", Category::annotation}};
  const auto found = categories.find(name);
  return found == categories.end() ? Category::other : found->second;
}

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Whether a Python frame is the user's own, and not a built-in or PyTorch's.
bool is_users_frame(std::string_view name) {
  return !name.starts_with("<built-in") && !name.starts_with("nn.Module: ") && !name.starts_with("torch/") &&
         !mentions(name, "/torch/");
}

Memory memory_in(std::string_view copy_name) {
  if (mentions(copy_name, "> Pageable")) return Memory::pageable;
  if (mentions(copy_name, "> Pinned")) return Memory::pinned;
  return mentions(copy_name, "> Shared") ? Memory::shared : Memory::unknown;
}

class ChromeReader {
 public:
  explicit ChromeReader(TraceBytes& bytes) : bytes_(bytes) {}

  Timeline read() {
    for_each_chrome_event(bytes_, [&](const ChromeEvent& event) { add(event); });
    sort_copies();
    if (untimed_ > 0)
      timeline_.notes.push_back("Left out for want of a valid time: " + counted(untimed_, "event") + ".");
    return std::move(timeline_);
  }

 private:
  // A copy's direction and size are settled only once its call has been read.
  struct Copy {
    Readback readback;
    Id name = 0;
    std::optional<std::int64_t> correlation;
  };

  struct HipCopy {
    bool to_host = false;
    std::uint64_t bytes = 0;
    bool seen_on_device = false;
  };

  void add(const ChromeEvent& event) {
    const auto category = category_of(event[Field::cat]);
    if (event[Field::ph] != "X" || category == Category::other) return;
    const auto time = event.time();
    if (!time) {
      if (category == Category::copy) refuse(event, "a copy's ts or dur is not a time");
      ++untimed_;
      return;
    }
    timeline_.extend(*time);
    const auto name = event[Field::name];
    switch (category) {
      case Category::call: return add_call(event, *time);
      case Category::copy: return add_copy(event, *time);
      case Category::transfer: return timeline_.transfers.push_back(work_of(event, *time));
      case Category::kernel: return timeline_.kernels.push_back(work_of(event, *time));
      case Category::function:
        if (is_users_frame(name)) add_scope(timeline_, *time, thread_of(event), name, ScopeKind::function);
        return;
      default: return add_scope(timeline_, *time, thread_of(event), name, ScopeKind::annotation);
    }
  }

  [[noreturn]] void refuse(const ChromeEvent& event, std::string_view cause) const {
    bytes_.refuse(fmt::format("event {} is damaged: {}", event.number, cause), ways_to_trace());
  }

  Id name_of(const ChromeEvent& event, Field field) { return timeline_.names.add(event[field]); }

  Id thread_of(const ChromeEvent& event) {
    return timeline_.threads.add({name_of(event, Field::pid), name_of(event, Field::tid)});
  }

  DeviceWork work_of(const ChromeEvent& event, Interval time) {
    const auto either = [&](Field one, Field other) {
      return name_of(event, event[one].empty() ? other : one);
    };
    const Place device{name_of(event, Field::pid), either(Field::device, Field::pid)};
    return {time, timeline_.devices.add(device), either(Field::stream, Field::tid),
            name_of(event, Field::name)};
  }

  [[nodiscard]] std::uint64_t size_in(const ChromeEvent& event, Field field) const {
    if (event[field].empty()) return 0;
    const auto size = static_cast<std::uint64_t>(event.integer(field).value_or(-1));
    if (size > max_copy_bytes) refuse(event, "a size is not a whole number from 0 to 1 TiB");
    return size;
  }

  void add_call(const ChromeEvent& event, Interval time) {
    const auto name = event[Field::name];
    auto kind = kind_of_call(name);
    if (!kind) return;
    if (event[Field::blocking] == "1") kind = CallKind::blocking_copy;
    const auto call = static_cast<Id>(timeline_.calls.size());
    timeline_.calls.push_back(
        {time, thread_of(event), name_of(event, Field::name), name_of(event, Field::caller), *kind});
    if (const auto number = event.integer(Field::correlation))
      correlations_.add({0, *number}, time.start, call);
    if (!name.starts_with("hipMemcpy")) return;
    hip_copies_[call] = {.to_host = event.integer(Field::kind) == 2 || mentions(name, "DtoH"),
                         .bytes = std::max(size_in(event, Field::bytes), size_in(event, Field::size))};
  }

  void add_copy(const ChromeEvent& event, Interval time) {
    const auto work = work_of(event, time);
    copies_.push_back({{.time = time,
                        .device = work.device,
                        .stream = work.stream,
                        .memory = memory_in(event[Field::name]),
                        .bytes = size_in(event, Field::bytes),
                        .buffer = size_in(event, Field::buffer),
                        .offset = size_in(event, Field::offset),
                        .rows = size_in(event, Field::rows),
                        .pitch = size_in(event, Field::pitch),
                        .faulted_bytes = size_in(event, Field::faulted_bytes)},
                       work.name,
                       event.integer(Field::correlation)});
  }

  // ROCm labels most readbacks DtoD, and may leave their size out. The HIP call knows better.
  void sort_copies() {
    correlations_.sort();
    for (auto& [readback, name, correlation] : copies_) {
      if (correlation) readback.call = correlations_.find({0, *correlation}, readback.time.start);
      bool to_host = mentions(timeline_.names[name], "DtoH") || mentions(timeline_.names[name], "AtoH");
      if (const auto hip = hip_copies_.find(readback.call); hip != hip_copies_.end()) {
        hip->second.seen_on_device = true;
        to_host = to_host || hip->second.to_host;
        if (readback.bytes == 0) readback.bytes = hip->second.bytes;
      }
      if (to_host) {
        timeline_.readbacks.push_back(readback);
      } else {
        timeline_.transfers.push_back({readback.time, readback.device, readback.stream, name});
      }
    }
    const auto unseen = std::ranges::count_if(
        hip_copies_, [](const auto& entry) { return entry.second.to_host && !entry.second.seen_on_device; });
    if (unseen > 0)
      timeline_.notes.push_back(
          "Left out, since the trace has their call but no copy: " + counted(unseen, "readback") + ".");
  }

  TraceBytes& bytes_;
  Timeline timeline_;
  Correlations correlations_;
  std::vector<Copy> copies_;
  std::map<Id, HipCopy> hip_copies_;
  std::size_t untimed_ = 0;
};

}  // namespace

Timeline read_chrome_trace(TraceBytes& bytes) { return ChromeReader(bytes).read(); }

}  // namespace readbench::programs
