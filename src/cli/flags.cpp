#include "cli/flags.hpp"

#include <algorithm>
#include <limits>

#include "base/units.hpp"
#include "dispatch/backends/loader.hpp"

namespace readbench {

Flags method_flags() {
  return in_group(
      "How you read it today",
      {{"--dest", "KIND", "The buffer on the host; a question assumes a new vector each frame",
        dest_names.all()},
       {"--strip", "KIND",
        "What untilizes or unpads: readbench::strip, a plain loop, ttnn.to_torch or readbench.to_torch",
        strip_pass_names.all()},
       {"--to", "TYPE", "The type that you need on the host", host_type_names.all()},
       {"--strategy", "WAY", "Where the padding is dropped; in a second pass by default",
        strategy_names.all()},
       {"--mode", "MODE", "How you issue the copies; on a real device per-core waits for each",
        mode_names.all()},
       {"--kernel", "NAME",
        "The copy kernel: memcpy, auto, library, one that `doctor` lists, or ./libmine.so:symbol"},
       {"--pages", "KIND", "The source's pages", pages_names.all()},
       {"--host-memory", "KIND", "On a real device, the destination's memory", host_memory_names.all()},
       {"--direction", "WAY", "On a real device, which way the bytes go", direction_names.all()}});
}

Flags share_flags() {
  return {{"--link-rate", "RATE", "The link's rate, such as 10.8GB/s, for frames a second on soft"},
          {"--command-cost", "TIME", "What one command costs the device, such as 2us, likewise"}};
}

Flags placement_flags() {
  return {{"--cpus", "LIST", "The host CPUs to use, such as 2-5,8"},
          {"--node", "N", "The NUMA node for the memory and the reader"}};
}

Flags measuring_flags() {
  const Flags own{
      {"--device", "NAME",
       "cuda:N, hip:N or opencl:N, where N may be all and commas make a list; or soft, which measures the "
       "host's share"},
      {"--timing", "TIMER", "How a real device's own time is taken (event by default)", timer_names.all()},
      {"--fence", "STATE", "off drops our fences, and with them the host timer's device time",
       fence_names.all()},
      {"--strict", "", "Fail unless all of the placement is verified"},
      {"--seed", "N", "Seeds the order of the arms in each round (1 by default)"},
      {"--pss-sampler", "",
       "Also poll the proportional set size; this disturbs the times, so the rows are marked"}};
  return in_group(measuring_group, joined({own, placement_flags()}));
}

Flags output_flags() {
  return in_group(
      output_group,
      {{"--out", "DIR", "The folder for the two CSV files (results by default)"},
       {"--name", "NAME", "Names the files, in place of the time"},
       {"--model", "NAME", "The run's ml_model_name"},
       {.name = "--tag", .value = "KEY=VALUE", .help = "Kept in config_params", .repeatable = true},
       {"--json", "", "Print one JSON object"},
       {"--trace", "FILE", "After measuring, write a trace that Perfetto opens"},
       {"--trace-filter", "REGEX", "Trace only the matching cases"}});
}

MethodSpec method_spec_from(const Arguments& arguments) {
  const auto value = [&](const auto& axis) {
    return arguments.get("--" + std::string(axis.name), axis.parse);
  };
  return {value(axis::strategy), value(axis::mode),        value(axis::kernel),
          value(axis::pages),    value(axis::strip),       value(axis::to),
          value(axis::dest),     value(axis::host_memory), value(axis::direction)};
}

Timing timing_from(const Arguments& arguments) {
  return {arguments.get("--timing", axis::timing.parse).value_or(Timer::event),
          arguments.get("--fence", axis::fence.parse) != Fence::off};
}

AxisChoices method_choices(const Arguments& arguments) {
  AxisChoices choices;
  for (const auto& flag : joined({method_flags(), {{"--timing"}, {"--fence"}}})) {
    if (const auto text = arguments.text(flag.name)) choices[flag.name.substr(2)] = {*text};
  }
  return choices;
}

DeviceShare share_from(const Arguments& arguments, const Preset* preset) {
  const auto rate = arguments.get("--link-rate", parse_rate);
  return {rate || preset == nullptr ? rate : preset->link_rate,
          arguments.get("--command-cost", parse_seconds)};
}

PlacementRequest placement_from(const Arguments& arguments) {
  return {.cpus = arguments.get("--cpus", parse_id_list).value_or(std::vector<int>{}),
          .node = arguments.get(
              "--node", [](const auto& text) { return static_cast<int>(parse_count(text, 0, 65535)); })};
}

Settings settings_from(const Arguments& arguments, const DeviceShare& share) {
  Settings settings{.placement = placement_from(arguments),
                    .share = share,
                    .strict = arguments.has("--strict"),
                    .pss_sampler = arguments.has("--pss-sampler")};
  const auto parse_seed = [](const auto& text) {
    return parse_count(text, 0, std::numeric_limits<std::size_t>::max());
  };
  settings.seed = arguments.get("--seed", parse_seed).value_or(settings.seed);
  return settings;
}

std::vector<DeviceName> devices_named(const std::string& text, const Ranks& ranks) {
  if (const auto items = split(text, ','); items.size() > 1) {
    std::vector<DeviceName> listed;
    for (const auto& item : items) {
      for (const auto& device : devices_named(item, ranks)) {
        if (std::ranges::count(listed, device) == 0) listed.push_back(device);
      }
    }
    return listed;
  }
  const auto name = lower(trim(text));
  const bool all = name.ends_with(":all") || name.ends_with("-all");
  const DeviceName device = axis::device.parse(all ? name.substr(0, name.size() - 4) : name);
  if (device.soft()) return {device};
  const std::size_t count = count_devices(device.backend);
  // A launcher may show each rank one device of its own, or all of them.
  if (name == device.backend) return {{device.backend, ranks.local_rank() % count}};
  if (!all) return {device};
  std::vector<DeviceName> devices;
  devices.reserve(count);
  for (std::size_t index = 0; index < count; ++index) devices.push_back({device.backend, index});
  return devices;
}

}  // namespace readbench
