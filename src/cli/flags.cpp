#include "cli/flags.hpp"

#include <algorithm>
#include <limits>

#include "base/units.hpp"
#include "dispatch/backends/loader.hpp"
#include "tensor/workload_name.hpp"

namespace readbench {
namespace {

void refuse_together(const Arguments& arguments, const std::string& one,
                     std::initializer_list<const char*> others) {
  for (const char* other : others) {
    if (arguments.has(one) && arguments.has(other))
      throw UsageError(one + " cannot be combined with " + other, {"leave one of them out"});
  }
}

std::size_t parse_cores(std::string_view text) { return parse_count(text, 1, max_cores); }

template <class Value, class Parse>
void override_with(Value& value, const Arguments& arguments, std::string_view flag, Parse parse) {
  value = arguments.get(flag, parse).value_or(value);
}

}  // namespace

Flags workload_flags(const std::string& cores_help) {
  std::vector<std::string> names;
  for (const auto& preset : presets()) names.push_back(preset.name);
  return {{"--preset", "NAME", "A named workload, the first by default", names},
          {"--shape", "1x1x337920x1", "Your own tensor; by default bf16, tiled, height-sharded on 8x8 cores"},
          {"--dtype", "TYPE", "Its type", dtype_names.all()},
          {"--layout", "LAYOUT", "Its layout", order_names.all()},
          {"--align", "BYTES", "What pages are padded to: 32, or 64 on Blackhole"},
          {"--shard", "KIND", "Its sharding", sharding_names.all()},
          {"--grid", "8x8", "The device's cores, as columns by rows"},
          {"--cores", "N", cores_help},
          {"--blocks", "N", "Scattered blocks in place of a tensor, as in KV-cache offload"},
          {"--block-bytes", "SIZE", "The size of each block"}};
}

Flags baseline_flags() {
  return {{"--dest", "KIND", "The destination buffer", dest_names.all()},
          {"--kernel", "NAME",
           "The copy kernel: memcpy, auto, library, one that `doctor` lists, or ./libmine.so:symbol"},
          {"--host-memory", "KIND", "On a real device, the destination's memory", host_memory_names.all()}};
}

Flags share_flags() {
  return {{"--link-rate", "RATE", "The link's rate, such as 10.8GB/s, for frames a second on soft"},
          {"--command-cost", "TIME", "What one command costs the device, such as 2us, likewise"}};
}

Flags placement_flags() {
  return {{"--cpus", "LIST", "The host CPUs to use, such as 2-5,8"},
          {"--node", "N", "The NUMA node for the memory and the reader"}};
}

Flags method_flags() {
  return {
      {"--pages", "KIND", "The source's pages", pages_names.all()},
      {"--device", "NAME", "soft (the default), cuda:N, hip:N or opencl:N; N may be all"},
      {"--timing", "TIMER", "How a real device's own time is taken (event by default)", timer_names.all()},
      {"--fence", "STATE", "off drops our fences, and with them the host timer's device time",
       fence_names.all()},
      {"--strict", "", "Fail unless all of the placement is verified"},
      {"--seed", "N", "Seeds the order of the arms in each round (1 by default)"},
      {"--pss-sampler", "",
       "Also poll the proportional set size; this disturbs the times, so the rows are marked"}};
}

Flags output_flags() {
  return {{"--out", "DIR", "The folder for the two CSV files (results by default)"},
          {"--name", "NAME", "Names the files, in place of the time"},
          {"--model", "NAME", "The run's ml_model_name"},
          {.name = "--tag", .value = "KEY=VALUE", .help = "Kept in config_params", .repeatable = true},
          {"--json", "", "Print one JSON object"},
          {"--trace", "FILE", "After measuring, write a trace that Perfetto opens"},
          {"--trace-filter", "REGEX", "Trace only the matching cases"}};
}

ChosenWorkload workload_from(const Arguments& arguments, bool cores_is_grid) {
  refuse_together(arguments, "--shape", {"--preset", "--blocks", "--block-bytes"});
  if (cores_is_grid) refuse_together(arguments, "--cores", {"--grid"});
  const auto has = [&](const Flag& flag) {
    return arguments.has(flag.name) && (cores_is_grid || flag.name != "--cores");
  };
  ChosenWorkload chosen{.given = std::ranges::any_of(workload_flags(), has)};
  Workload& workload = chosen.workload;

  const bool blocks = arguments.has("--blocks") || arguments.has("--block-bytes");
  if (arguments.has("--shape")) {
    workload.shape = *arguments.get("--shape", parse_shape);
  } else if (arguments.has("--preset") || !blocks) {
    chosen.preset = &find_preset(arguments.text("--preset").value_or(presets().front().name),
                                 "or describe your own with --shape");
    workload = chosen.preset->workload;
  }
  if (blocks) {
    if (chosen.preset != nullptr && !workload.scattered)
      refuse_together(arguments, "--preset", {"--blocks", "--block-bytes"});
    if (chosen.preset == nullptr && !(arguments.has("--blocks") && arguments.has("--block-bytes"))) {
      throw UsageError("--blocks and --block-bytes go together",
                       {"for example: --blocks 256 --block-bytes 32KiB"});
    }
    workload.shape.resize(2);
    workload = scattered_blocks(arguments.get("--blocks", parse_cores).value_or(workload.shape[0]),
                                arguments.get("--block-bytes", parse_bytes).value_or(workload.shape[1]));
  }
  for (const std::string flag : {"--dtype", "--layout", "--align", "--shard", "--grid", "--cores"}) {
    if (workload.scattered && has({flag}))
      throw UsageError("scattered blocks have no " + flag,
                       {"leave it out, or describe a tensor with --shape"});
  }
  override_with(workload.dtype, arguments, "--dtype", parse_dtype);
  override_with(workload.order, arguments, "--layout",
                [](const auto& text) { return order_names.parse(text); });
  override_with(workload.alignment, arguments, "--align", parse_bytes);
  override_with(workload.sharding, arguments, "--shard",
                [](const auto& text) { return sharding_names.parse(text); });
  override_with(workload.grid, arguments, "--grid", parse_grid);
  if (cores_is_grid)
    override_with(workload.grid, arguments, "--cores",
                  [](const auto& text) { return grid_of(parse_cores(text)); });
  static_cast<void>(workload.geometry());
  return chosen;
}

Case choices_from(const Arguments& arguments) {
  Case choices;
  const auto take = [&](const auto& axis) {
    if (const auto value = arguments.get("--" + std::string(axis.name), axis.parse))
      choices = choices.with(axis, *value);
  };
  take(axis::cache);
  take(axis::dest);
  take(axis::pages);
  take(axis::host_memory);
  take(axis::timing);
  take(axis::fence);
  take(axis::kernel);
  return choices;
}

PlacementWish placement_from(const Arguments& arguments) {
  return {.cpus = arguments.get("--cpus", parse_id_list).value_or(std::vector<int>{}),
          .node = arguments.get(
              "--node", [](const auto& text) { return static_cast<int>(parse_count(text, 0, 65535)); })};
}

Settings settings_from(const Arguments& arguments, const Preset* preset) {
  Settings settings{
      .placement = placement_from(arguments),
      .share = {arguments.get("--link-rate", parse_rate), arguments.get("--command-cost", parse_seconds)},
      .strict = arguments.has("--strict"),
      .pss_sampler = arguments.has("--pss-sampler")};
  if (preset != nullptr && !settings.share.link_rate) settings.share.link_rate = preset->link_rate;
  override_with(settings.seed, arguments, "--seed", [](const auto& text) {
    return parse_count(text, 0, std::numeric_limits<std::size_t>::max());
  });
  return settings;
}

std::vector<DeviceName> devices_named(const std::string& text, const Ranks& ranks) {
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

std::vector<std::size_t> parse_counts(const std::string& text, std::size_t most) {
  std::vector<std::size_t> counts;
  for (const auto& item : split(text, ',')) {
    const std::size_t count = parse_count(item, 1, most);
    if (std::ranges::count(counts, count) == 0) counts.push_back(count);
  }
  return counts;
}

}  // namespace readbench
