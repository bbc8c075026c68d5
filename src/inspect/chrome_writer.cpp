#include "inspect/chrome_writer.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "inspect/chrome_trace_writer.hpp"

namespace readbench::inspect {
namespace {

// It follows the conventions of PyTorch's profiler. A call's correlation is its place in the timeline.
class TimelineWriter {
 public:
  explicit TimelineWriter(const Timeline& timeline) : timeline_(timeline), names_(timeline.names) {}

  std::string write() && {
    const Interval outset{timeline_.span.start, timeline_.span.start};
    if (!timeline_.cut_short.empty())
      add_span("readbench_cut_short", timeline_.cut_short, {"0", "0"}, outset);
    for (const auto& note : timeline_.notes) {
      if (note != timeline_.cut_short) add_span("readbench_note", note, {"0", "0"}, outset);
    }
    for (const auto& scope : timeline_.scopes) {
      constexpr std::array categories{"cpu_op", "python_function", "user_annotation", "user_annotation"};
      add_on_thread(categories.at(static_cast<std::size_t>(scope.kind)), scope.name, scope.thread,
                    scope.time);
    }
    add_calls();
    for (const auto& kernel : timeline_.kernels) add_on_device("kernel", names_[kernel.name], kernel);
    for (const auto& transfer : timeline_.transfers) add_transfer(transfer);
    for (const auto& readback : timeline_.readbacks) add_readback(readback);
    for (const auto& [queue, track] : tracks_) {
      const auto& device = timeline_.devices[queue.first];
      writer_.name_thread({names_[device.process], track},
                          "device " + names_[device.name] + ", queue " + names_[queue.second]);
    }
    return std::move(writer_).finish(nullptr);
  }

 private:
  void add_span(std::string_view category, std::string_view name, ChromeTraceWriter::Track track,
                Interval time) {
    writer_.add_span(category, name, track, std::chrono::nanoseconds(time.start - timeline_.span.start),
                     std::chrono::nanoseconds(time.length()));
  }

  void add_on_thread(std::string_view category, Id name, Id thread, Interval time) {
    const auto& place = timeline_.threads[thread];
    add_span(category, names_[name], {names_[place.process], names_[place.name]}, time);
  }

  // A queue is drawn as a thread of its process, with a number that no real one has.
  template <class Command>
  void add_on_device(std::string_view category, std::string_view name, const Command& command) {
    auto& track = tracks_[{command.device, command.stream}];
    if (track.empty()) track = std::to_string((1U << 24) + tracks_.size());
    const auto& device = timeline_.devices[command.device];
    add_span(category, name, {names_[device.process], track}, command.time);
    writer_.add_number_or_text("device", names_[device.name]);
    writer_.add_number_or_text("stream", names_[command.stream]);
    if (command.call != no_id) writer_.add_number("correlation", command.call);
  }

  void add_calls() {
    auto dependencies = timeline_.dependencies;
    std::ranges::stable_sort(dependencies, {}, &Dependency::call);
    auto dependency = dependencies.begin();
    for (Id index = 0; index < timeline_.calls.size(); ++index) {
      const auto& call = timeline_.calls[index];
      add_on_thread(names_[call.name].starts_with("cl") ? "opencl_runtime" : "cuda_runtime", call.name,
                    call.thread, call.time);
      writer_.add_number("correlation", index);
      if (call.caller != 0) writer_.add_text("caller", names_[call.caller]);
      if (call.location != 0) writer_.add_text("location", names_[call.location]);
      if (call.kind == CallKind::blocking_copy) writer_.add_flag("blocking");
      std::string after;
      for (; dependency != dependencies.end() && dependency->call == index; ++dependency)
        after += (after.empty() ? "" : " ") + std::to_string(dependency->on);
      if (call.dependencies_known) writer_.add_text("after", after);
    }
  }

  void add_transfer(const DeviceWork& transfer) {
    if (!transfer.is_upload) return add_on_device("gpu_transfer", names_[transfer.name], transfer);
    add_on_device("gpu_memcpy", "Memcpy HtoD", transfer);
    writer_.add_number("bytes", transfer.bytes);
  }

  void add_readback(const Readback& readback) {
    constexpr std::array names{"Memcpy DtoH", "Memcpy DtoH (Device -> Pageable)",
                               "Memcpy DtoH (Device -> Pinned)", "Memcpy DtoH (Device -> Shared)",
                               "Memcpy DtoH (Device -> Unified)"};
    add_on_device("gpu_memcpy", names.at(static_cast<std::size_t>(readback.memory)), readback);
    writer_.add_number("bytes", readback.bytes);
    for (const auto& [key, value] : {std::pair{"buffer", readback.buffer},
                                     {"offset", readback.offset},
                                     {"rows", readback.rows},
                                     {"pitch", readback.pitch},
                                     {"faulted_bytes", readback.faulted_bytes}}) {
      if (value != 0) writer_.add_number(key, value);
    }
  }

  const Timeline& timeline_;
  const NameTable& names_;
  ChromeTraceWriter writer_;
  std::map<std::pair<Id, Id>, std::string> tracks_;  // by device and stream
};

}  // namespace

std::string chrome_trace_text(const Timeline& timeline) { return TimelineWriter(timeline).write(); }

}  // namespace readbench::inspect
