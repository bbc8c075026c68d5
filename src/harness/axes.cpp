#include "harness/axes.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/units.hpp"
#include "dispatch/backends/loader.hpp"
#include "harness/kernel_choice.hpp"
#include "scenario/workload_name.hpp"

namespace readbench {
namespace {

std::string format_number(const std::size_t& number) { return std::to_string(number); }

template <std::size_t Least, std::size_t Most>
constexpr Axis<std::size_t> count_axis(std::string_view name, std::string_view standard) {
  return {name, standard, [](std::string_view text) { return parse_count(text, Least, Most); },
          format_number};
}

constexpr Axis<std::optional<int>> place_axis(std::string_view name) {
  return {name, "auto",
          [](std::string_view text) {
            return text == "auto" ? std::nullopt
                                  : std::optional(static_cast<int>(parse_count(text, 0, 65535)));
          },
          [](const std::optional<int>& id) { return id ? std::to_string(*id) : "auto"; }};
}

// Its standard value is the first of the names, unless another is given.
template <const auto& names>
constexpr auto enum_axis(std::string_view name, AxisReach reach = {},
                         std::string_view standard = names.names[0]) {
  using Enum = decltype(names.parse(""));
  return Axis<Enum>{name, standard, [](std::string_view text) { return names.parse(text); },
                    [](const Enum& value) { return names(value); }, reach};
}

DeviceName parse_device(std::string_view text) {
  const auto name = lower(trim(text));
  if (name == "soft") return {};
  const auto separator = name.find_first_of(":-");
  const auto backend = name.substr(0, separator);
  if (std::ranges::count(backend_names(), backend) == 0) {
    throw UsageError("unknown device '" + std::string(text) + "'",
                     {"choose from: soft, " + join(backend_names(), ":N, ") + ":N",
                      "list this host's:  readbench doctor"});
  }
  return {backend, separator == std::string::npos ? 0 : parse_count(name.substr(separator + 1), 0, 65535)};
}

bool reads_a_device(const Case& measured) {
  return measured.benchmark->find_axis(axis::device.name) != nullptr;
}

// Empty for a benchmark that reads no workload by a strategy.
std::optional<ReadSteps> read_steps(const Case& measured, const DeviceInfo& device) {
  if (measured.benchmark->find_axis(axis::strategy.name) == nullptr) return {};
  return steps_for(measured[axis::workload], measured[axis::strategy], measured[axis::mode], device,
                   measured[axis::to], measured[axis::strip]);
}

constexpr AxisReach where_timed{"a real device, such as --device opencl:0",
                                [](const Case&, const DeviceInfo& device) { return !device.timers.empty(); }};

constexpr AxisReach where_pinned{"a real device, such as --device opencl:0",
                                 [](const Case&, const DeviceInfo& device) { return device.pins_memory; }};

constexpr AxisReach where_host_copies{
    "a plain copy by the host, which a real device's readback does not make",
    [](const Case& measured, const DeviceInfo& device) {
      if (const auto steps = read_steps(measured, device))
        return steps->reading == Reading::copy || steps->reading == Reading::copy_pages;
      return !reads_a_device(measured) || !device.writes_to_target;
    }};

constexpr AxisReach where_host_maps{"a source in host memory, and to --host-memory registered",
                                    [](const Case& measured, const DeviceInfo& device) {
                                      return !reads_a_device(measured) || !device.writes_to_target ||
                                             measured[axis::host_memory] == HostMemory::registered;
                                    }};

constexpr AxisReach where_a_pass_follows{"a readback that untilizes or unpads in a second pass",
                                         [](const Case& measured, const DeviceInfo& device) {
                                           const auto steps = read_steps(measured, device);
                                           if (!steps || measured[axis::direction] != Direction::to_host)
                                             return false;
                                           return steps->staged || is_ttnn_call(measured[axis::strip]) ||
                                                  measured[axis::workload].mesh.devices() > 1;
                                         }};

constexpr AxisReach where_values_change{
    "a tensor of another type", [](const Case& measured, const DeviceInfo&) {
      const Workload workload = measured[axis::workload];
      return measured.benchmark->find_axis(axis::strategy.name) == nullptr || workload.encoded() ||
             conversion_of(workload.dtype, measured[axis::to]) == ConversionNeed::needed;
    }};

}  // namespace

namespace axis {

constinit const Axis<std::size_t> bytes{"bytes", "21626880", parse_bytes, format_number};
constinit const Axis<std::size_t> cores = count_axis<1, max_cores>("cores", "64");
constinit const Axis<std::size_t> threads = count_axis<1, 65536>("threads", "1");
constinit const Axis<std::size_t> offset = count_axis<0, 4095>("offset", "0");
constinit const Axis<std::size_t> pieces = count_axis<1, max_cores>("pieces", "1");
constinit const Axis<std::optional<int>> cpu = place_axis("cpu");
constinit const Axis<std::optional<int>> source_node = place_axis("source-node");
constinit const Axis<std::optional<int>> dest_node = place_axis("dest-node");
constinit const Axis<Pages> pages = enum_axis<pages_names>("pages", where_host_maps);
constinit const Axis<std::string> kernel{"kernel", "memcpy", resolve_kernel_name,
                                         [](const std::string& name) { return name; }, where_host_copies};
constinit const Axis<Cache> cache = enum_axis<cache_names>("cache");
constinit const Axis<Then> then = enum_axis<then_names>("then");
constinit const Axis<Dest> dest = enum_axis<dest_names>("dest");
constinit const Axis<Mode> mode = enum_axis<mode_names>("mode");
constinit const Axis<Workload> workload{"workload", "unet-shallow", parse_workload, workload_name};
constinit const Axis<Strategy> strategy = enum_axis<strategy_names>("strategy", {}, "strip-after");
constinit const Axis<HostType> to = enum_axis<host_type_names>("to", where_values_change);
constinit const Axis<StripPass> strip = enum_axis<strip_pass_names>("strip", where_a_pass_follows);
constinit const Axis<DeviceName> device{"device", "soft", parse_device,
                                        [](const DeviceName& name) { return name.text('-'); }};
constinit const Axis<HostMemory> host_memory = enum_axis<host_memory_names>("host-memory", where_pinned);
constinit const Axis<Timer> timing = enum_axis<timer_names>("timing", where_timed, "event");
constinit const Axis<Fence> fence = enum_axis<fence_names>("fence", where_timed);
constinit const Axis<Direction> direction = enum_axis<direction_names>("direction");

}  // namespace axis
}  // namespace readbench
