#include "benches/device_axes.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/units.hpp"
#include "dispatch/device.hpp"

namespace readbench {
namespace {

constexpr std::size_t deepest_queue = 4096;

// Its standard value is the first of the names.
template <const auto& names>
constexpr auto axis_of_names(std::string_view name) {
  using Enum = decltype(names.parse(""));
  return Axis<Enum>{name, names.names[0], [](std::string_view text) { return names.parse(text); },
                    [](const Enum& value) { return names(value); }};
}

std::string decimal_text(const std::size_t& number) { return std::to_string(number); }

std::size_t parse_depth(std::string_view text) { return parse_count(text, 1, deepest_queue); }

std::size_t parse_argument_count(std::string_view text) {
  const std::size_t count = parse_count(text, 0, max_bytes);
  if (std::popcount(count) <= 1 && count <= most_launch_arguments) return count;
  throw UsageError("no kernel has " + counted(count, "argument"), {"choose from: 0, 1, 2, 4, 8, 16, 32, 64"});
}

OtherDevices parse_other_devices(std::string_view text) {
  const auto word = lower(trim(text));
  OtherDevices others{.all = word == "all"};
  if (others.all || word == "none") return others;
  const std::string hint = "give all, none, or real devices joined by +, as in cuda:1+cuda:2";
  for (const auto& name : split(word, '+')) {
    DeviceName device;
    try {
      device = axis::device.parse(name);
    } catch (const UsageError&) {
      throw UsageError("'" + name + "' is not one device", {hint});
    }
    if (device.soft()) throw UsageError("soft has no link", {hint});
    if (std::ranges::count(others.named, device) == 0) others.named.push_back(device);
  }
  return others;
}

std::string other_devices_text(const OtherDevices& others) {
  if (others.named.empty()) return others.all ? "all" : "none";
  std::string text;
  for (const DeviceName& device : others.named) text += "+" + device.text('-');
  return text.substr(1);
}

}  // namespace

namespace axis {

constinit const Axis<Direction> link_direction = axis_of_names<link_direction_names>("direction");
constinit const Axis<LinkEngine> engine = axis_of_names<link_engine_names>("engine");
constinit const Axis<OtherDevices> other_devices{"with", "none", parse_other_devices, other_devices_text};
constinit const Axis<Background> load = axis_of_names<background_names>("load");
constinit const Axis<std::size_t> load_bytes{"load-bytes", "33554432", parse_bytes, decimal_text};
constinit const Axis<std::size_t> arguments{"arguments", "0", parse_argument_count, decimal_text};
constinit const Axis<std::size_t> depth{"depth", "1", parse_depth, decimal_text};
constinit const Axis<AcquireMethod> method = axis_of_names<acquire_method_names>("method");

}  // namespace axis
}  // namespace readbench
