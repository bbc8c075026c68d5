#include "host/facts.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/cpuinfo.hpp"
#include "base/files.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "host/affinity.hpp"

namespace readbench {
namespace {

std::optional<std::string> cpu_file(int cpu, std::string_view name) {
  return read_system_file(fmt::format("/sys/devices/system/cpu/cpu{}/{}", cpu, name));
}

}  // namespace

HostFacts host_facts() {
  utsname names{};
  uname(&names);
  std::array<char, 64> libc{};
  confstr(_CS_GNU_LIBC_VERSION, libc.data(), libc.size());
  const CpuInfo& cpu = this_cpu();
  return {
      .name = names.nodename,
      .cpu_model = cpu.model,
      .architecture = names.machine,
      .kernel = names.release,
      .libc = libc.data(),
      .clock_source =
          read_system_file("/sys/devices/system/clocksource/clocksource0/current_clocksource").value_or(""),
      .virtual_machine = cpu.virtual_machine};
}

std::optional<std::string> cpu_governor(int cpu) { return cpu_file(cpu, "cpufreq/scaling_governor"); }

std::optional<std::string> smt_siblings(int cpu) {
  const auto list = cpu_file(cpu, "topology/thread_siblings_list");
  if (!list || list->empty()) return {};
  auto siblings = parse_id_list(*list);
  std::erase(siblings, cpu);
  return format_id_list(siblings);
}

double time_lost_on(int cpu) {
  using namespace std::chrono_literals;
  const ScopedAffinity pin({cpu});
  const auto start = steady_now();
  auto last = start;
  Nanoseconds lost{};
  while (last - start < 100ms) {
    const auto now = steady_now();
    if (now - last > 20us) lost += now - last;
    last = now;
  }
  return ratio_of(lost.count(), (last - start).count());
}

std::optional<PcieLink> rated_pcie_link(const std::string& bus_address, const std::string& devices) {
  std::error_code error;
  const auto device = std::filesystem::canonical(std::filesystem::path(devices) / lower(bus_address), error);
  if (error || bus_address.empty()) return {};
  const auto speed_of = [](const std::filesystem::path& end) {
    return std::strtod(read_system_file(end / "max_link_speed").value_or("").c_str(), nullptr);
  };
  double speed = speed_of(device);
  auto width = read_system_number(device / "max_link_width").value_or(0);
  if (speed <= 0 || width == 0 || width > 32) return {};
  if (const double port = speed_of(device.parent_path()); port > 0) speed = std::min(speed, port);
  if (const auto port = read_system_number(device.parent_path() / "max_link_width").value_or(0); port > 0) {
    width = std::min(width, port);
  }
  // 8b/10b up to PCIe 2, 128b/130b up to PCIe 5, and then 242 useful bytes in a flit of 256.
  const double coding = speed < 8 ? 0.8 : speed < 64 ? 128.0 / 130 : 242.0 / 256;
  return PcieLink{fmt::format("{:.1f} GT/s x{}", speed, width),
                  speed * 1e9 / 8 * coding * static_cast<double>(width)};
}

}  // namespace readbench
