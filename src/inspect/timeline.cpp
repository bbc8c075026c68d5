#include "inspect/timeline.hpp"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>

namespace readbench::programs {
namespace {

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code_point = 0;
    const bool good = rapidjson::UTF8<>::Decode(stream, &code_point);
    valid += good ? text.substr(0, stream.Tell()) : "\uFFFD";
    text.remove_prefix(good ? stream.Tell() : 1);
  }
  return valid;
}

}  // namespace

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

void Timeline::extend(Interval time) {
  span = {std::min(span.start, time.start), std::max(span.end, time.end)};
}

}  // namespace readbench::programs
