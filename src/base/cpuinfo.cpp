#include "base/cpuinfo.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace readbench {

CpuInfo parse_cpuinfo(std::string_view text) {
  const auto lines = split(text.substr(0, text.find("\n\n")), '\n');
  const auto value = [&](std::string_view key) -> std::string_view {
    for (const std::string_view line : lines) {
      const auto colon = line.find(':');
      if (colon != std::string_view::npos && trim(line.substr(0, colon)) == key)
        return trim(line.substr(colon + 1));
    }
    return {};
  };
  CpuInfo cpu;
  cpu.virtual_machine = value("flags").find("hypervisor") != std::string_view::npos;
  if (const auto family = value("cpu family"); !family.empty()) {
    cpu.model = fmt::format("{} (family {}, model {})", value("model name"), family, value("model"));
  } else if (const auto part = value("CPU part"); !part.empty()) {
    cpu.model = fmt::format("implementer {}, part {}", value("CPU implementer"), part);
  }
  return cpu;
}

const CpuInfo& this_cpu() {
  static const CpuInfo cpu = parse_cpuinfo(read_system_file("/proc/cpuinfo").value_or(""));
  return cpu;
}

}  // namespace readbench
