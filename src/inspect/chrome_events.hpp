// Streams the events out of a file in Chrome's JSON trace format, and keeps nothing else of it.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "inspect/timeline.hpp"
#include "inspect/trace_bytes.hpp"

namespace readbench::inspect {

// The members that we read. Those from `correlation` on are inside `args`.
enum class Field {
  ph,
  cat,
  name,
  pid,
  tid,
  ts,
  dur,
  correlation,
  device,
  stream,
  bytes,
  size,
  kind,
  wait_on_stream,
  event_record,
  caller,
  location,
  after,
  blocking,
  buffer,
  offset,
  rows,
  pitch,
  faulted_bytes,
  none
};

// Exporters disagree on which values are strings, so each is held as text. One that is absent is empty.
struct ChromeEvent {
  std::array<std::string, static_cast<std::size_t>(Field::none)> values;
  std::bitset<static_cast<std::size_t>(Field::none)> present;
  bool damaged = false;  // it is not valid JSON, and has only the members before the fault

  [[nodiscard]] std::string_view operator[](Field field) const {
    return values[static_cast<std::size_t>(field)];
  }
  [[nodiscard]] bool has(Field field) const { return present[static_cast<std::size_t>(field)]; }
  [[nodiscard]] std::optional<std::int64_t> integer(Field field) const;

  // From `ts` and `dur`. Nothing unless both are numbers within range.
  [[nodiscard]] std::optional<Interval> time() const;
};

// Kineto often writes invalid JSON, so reading goes on at the next event after a fault.
void for_each_chrome_event(TraceBytes& bytes, const std::function<void(const ChromeEvent&)>& visit);

}  // namespace readbench::inspect
