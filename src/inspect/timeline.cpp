#include "inspect/timeline.hpp"

#include <algorithm>

#include "results/encoding.hpp"

namespace readbench::inspect {

Id NameTable::add(std::string_view text) {
  text = text.substr(0, 1000);
  std::string mended;
  if (std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; })) {
    mended = valid_utf8(text);
    text = mended;
  }
  if (const auto known = index_.find(text); known != index_.end()) return known->second;
  const auto name = static_cast<Id>(names_.size());
  index_.emplace(names_.emplace_back(text), name);
  return name;
}

Id PlaceTable::add(Place place) {
  const auto [found, added] = index_.try_emplace(place, static_cast<Id>(places_.size()));
  if (added) places_.push_back(place);
  return found->second;
}

bool waits_for_whole_device(std::string_view function) {
  return function.ends_with("DeviceSynchronize") || function == "cuCtxSynchronize" ||
         function == "cudaFree" || function == "hipFree" || function == "cudaFreeHost" ||
         function == "hipHostFree";
}

void Timeline::extend(Interval time) {
  span = {std::min(span.start, time.start), std::max(span.end, time.end)};
}

}  // namespace readbench::inspect
