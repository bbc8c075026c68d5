#include "questions/ceiling/link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "benches/device_axes.hpp"

namespace readbench {
namespace {

// How the link's time is divided.
constexpr double ways_weight = 8;
constexpr double sizes_weight = 4;
constexpr double buffers_weight = 1;
constexpr double device_weight = 1;

std::vector<Case> way_cases(const Case& pinned, ArmRunner& runner) {
  std::vector<Case> cases;
  for (const auto direction : {Direction::to_host, Direction::to_device}) {
    const Case one_way = pinned.with(axis::link_direction, direction);
    for (const auto memory : {HostMemory::pinned, HostMemory::registered, HostMemory::pageable})
      cases.push_back(
          one_way.with(axis::host_memory, memory).as(link_arm_name(direction, host_memory_names(memory))));
    cases.push_back(one_way.with(axis::engine, LinkEngine::kernel).as(link_arm_name(direction, "kernel")));
  }
  std::erase_if(cases, [&](const Case& measured) { return !runner.admits(measured); });
  return cases;
}

std::vector<Case> size_cases(const Case& pinned) {
  std::vector<Case> cases;
  for (std::size_t bytes = 4; bytes < pinned[axis::bytes]; bytes *= 4) {
    for (const auto memory : {HostMemory::pinned, HostMemory::pageable}) {
      cases.push_back(pinned.with(axis::bytes, bytes)
                          .with(axis::host_memory, memory)
                          .as(fmt::format("size-{}-{}", bytes, host_memory_names(memory))));
    }
  }
  return cases;
}

// A program's own buffer is on small pages, and it faults them in by using them.
std::vector<Case> buffer_cases(const Question& question, std::size_t bytes) {
  const Case acquire =
      question.case_of(hugepage_acquire()).with(axis::bytes, bytes).with(axis::pages, Pages::automatic);
  return {
      acquire.with(axis::method, AcquireMethod::touch).with(axis::pages, Pages::small).as("buffer-pageable"),
      acquire.with(axis::method, AcquireMethod::pinned).as("buffer-pinned")};
}

// The size at which the rate first reaches `rate`. Between two sizes, the time of a copy runs straight.
std::optional<std::size_t> size_reaching(const std::vector<const Arm*>& curve, double rate) {
  const auto reached = std::ranges::find_if(curve, [&](const Arm* arm) { return arm->rate() >= rate; });
  if (reached == curve.end()) return {};
  if (reached == curve.begin()) return curve.front()->figures.moved_bytes;
  const auto shortfall = [&](const Arm* arm) {
    return rate * arm->time() - static_cast<double>(arm->figures.moved_bytes);
  };
  const Arm* const low = *std::prev(reached);
  const double along = shortfall(low) / (shortfall(low) - shortfall(*reached));
  return std::llround(std::lerp(static_cast<double>(low->figures.moved_bytes),
                                static_cast<double>((*reached)->figures.moved_bytes), along));
}

void find_pinning(LinkFinding& link, const LinkArms& arms) {
  const Arm* const pageable = find_arm(arms.ways, link_arm_name(Direction::to_host, "pageable"));
  const Arm* const pinned = find_arm(arms.ways, link_arm_name(Direction::to_host, "pinned"));
  if (arms.buffers.empty() || pageable == nullptr || pinned == nullptr) return;
  const auto cost = [](const Arm& arm) { return arm.time() + arm.record.at("release_time(s)"); };
  link.pin_seconds = std::max(0.0, cost(arms.buffers.back()) - cost(arms.buffers.front()));
  if (helps(paired_speedup(pageable->seconds, pinned->seconds)))
    link.pin_break_even_reuses =
        std::max(1.0, std::ceil(*link.pin_seconds / (pageable->time() - pinned->time())));
}

}  // namespace

std::string link_arm_name(Direction direction, const std::string& by) {
  return "link-" + link_direction_names(direction) + "-" + by;
}

std::vector<Arm> LinkArms::all() const {
  auto arms = ways;
  for (const auto* part : {&sizes, &buffers, &devices}) arms.insert(arms.end(), part->begin(), part->end());
  return arms;
}

LinkArms measure_link(const Question& question, std::size_t bytes,
                      const std::vector<DeviceName>& other_devices, ArmRunner& runner, double portion) {
  const Case pinned = question.case_of(dispatch_link())
                          .with(axis::bytes, bytes)
                          .with(axis::link_direction, Direction::to_host)
                          .with(axis::host_memory, HostMemory::pinned);
  const auto device_parts = static_cast<double>(other_devices.empty() ? 0 : other_devices.size() + 2);
  double weight_left =
      (ways_weight + device_weight + sizes_weight + buffers_weight + device_parts * device_weight) / portion;
  const auto add = [&](std::vector<Arm>& part, const std::vector<Case>& cases, double weight,
                       const std::string& name) {
    const double share = weight / std::exchange(weight_left, weight_left - weight);
    if (!cases.empty() && runner.admits(cases.back()))
      std::ranges::move(runner.compare_if_room(cases, share, name), std::back_inserter(part));
  };

  LinkArms arms;
  arms.pcie = pcie_chain_under_load(runner.device().bus_address,
                                    [&] { add(arms.ways, way_cases(pinned, runner), ways_weight, "link"); });
  if (arms.ways.empty()) return arms;
  add(arms.ways,
      {pinned.with(axis::link_direction, Direction::both).as(link_arm_name(Direction::both, "pinned"))},
      device_weight, "link-both");
  add(arms.sizes, size_cases(pinned), sizes_weight, "sizes");
  add(arms.buffers, buffer_cases(question, bytes), buffers_weight, "buffers");
  if (other_devices.empty()) return arms;

  // A measurement's thread is pinned near its first case's device, so each device has rounds of its own.
  auto devices = other_devices;
  devices.insert(devices.begin(), question.scenario.device);
  for (const auto& device : devices)
    add(arms.devices, {pinned.with(axis::device, device).as("alone")}, device_weight, "alone");
  add(arms.devices, {pinned.with(axis::other_devices, {.named = other_devices}).as("together")},
      device_weight, "together");
  return arms;
}

LinkFinding find_link(const LinkArms& arms) {
  LinkFinding link{.bytes = arms.ways.front().figures.moved_bytes, .pcie = arms.pcie};
  std::vector<const Arm*> curve;
  for (const auto& arm : arms.sizes) {
    if (arm.measured[axis::host_memory] == HostMemory::pinned) curve.push_back(&arm);
  }
  if (const Arm* whole = find_arm(arms.ways, link_arm_name(Direction::to_host, "pinned")))
    curve.push_back(whole);
  if (!arms.sizes.empty()) link.round_trip_seconds = curve.front()->time();

  for (const auto& arm : arms.ways) {
    const Direction direction = arm.measured[axis::link_direction];
    if (direction == Direction::both) continue;
    auto& rate = direction == Direction::to_host ? link.to_host_rate : link.to_device_rate;
    rate = std::max(rate.value_or(0), arm.rate());
  }
  for (const Arm* arm : curve) link.peak_of_sizes = std::max(link.peak_of_sizes, arm->rate());
  link.half_peak_bytes = size_reaching(curve, link.peak_of_sizes / 2);

  // A hypervisor can invent a link's rating, and one that was just beaten is not true.
  const double fastest = std::max(link.to_host_rate.value_or(0), link.to_device_rate.value_or(0));
  if (link.pcie && fastest > link.pcie->narrowest().rate().bytes_a_second()) link.pcie.reset();
  if (const Arm* together = find_arm(arms.devices, "together")) link.together_rate = together->rate();
  find_pinning(link, arms);
  return link;
}

}  // namespace readbench
