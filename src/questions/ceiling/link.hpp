// What a real device's link carries: by size, by memory, by engine, both ways, and beside other devices.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/pcie_link.hpp"
#include "questions/answer.hpp"

namespace readbench {

// Each list comes from rounds of its own, and is empty where it was not measured.
struct LinkArms {
  std::vector<Arm> ways;     // at the whole size: each direction, kind of memory and engine
  std::vector<Arm> sizes;    // to the host, the smallest first
  std::vector<Arm> buffers;  // getting a pageable one, and then a pinned one
  std::vector<Arm> devices;  // each alone, and last all together
  std::optional<PcieChain> pcie;

  [[nodiscard]] std::vector<Arm> all() const;
};

struct LinkFinding {
  std::size_t bytes = 0;  // of the copies that have these rates
  std::optional<double> to_host_rate;
  std::optional<double> to_device_rate;
  std::optional<PcieChain> pcie;  // unless its rating is plainly untrue

  std::optional<double> round_trip_seconds;  // of the smallest read
  double peak_of_sizes = 0;                  // a rate, into pinned memory
  std::optional<std::size_t> half_peak_bytes;
  std::optional<double> together_rate;

  // What a pinned buffer costs beyond a pageable one, to get and to release. And the reads after which that
  // has paid, unless reading into it is not surely faster.
  std::optional<double> pin_seconds;
  std::optional<double> pin_break_even_reuses;

  [[nodiscard]] std::optional<double> peak_rate(Direction direction) const {
    return direction == Direction::to_host ? to_host_rate : to_device_rate;
  }
};

// Takes `portion` of the time that is left.
LinkArms measure_link(const Question& question, std::size_t bytes,
                      const std::vector<DeviceName>& other_devices, ArmRunner& runner, double portion);

// `arms.ways` must not be empty.
LinkFinding find_link(const LinkArms& arms);

std::string link_headline(const LinkFinding& link, const DeviceInfo& device);
void add_link(Answer& answer, const LinkFinding& link, const LinkArms& arms);
Json link_verdict(const LinkFinding& link);

// link-to-host-pinned, and likewise for a kernel in place of the memory.
std::string link_arm_name(Direction direction, const std::string& by);

}  // namespace readbench
