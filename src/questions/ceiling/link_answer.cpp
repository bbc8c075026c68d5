// What `ceiling` says of a real device's link.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "questions/ceiling/link.hpp"

namespace readbench {
namespace {

std::string gigabytes_a_second(const Arm* arm) {
  return arm == nullptr ? "" : format_figure(arm->rate() / 1e9);
}

void add_ways(Document& body, const LinkArms& arms) {
  std::vector<TableRow> rows{{"GB/s, for " + format_size(arms.ways.front().figures.moved_bytes), "pinned",
                              "registered", "pageable", "by a kernel", "both ways at once"}};
  const Arm* const both = find_arm(arms.ways, link_arm_name(Direction::both, "pinned"));
  for (const auto direction : {Direction::to_host, Direction::to_device}) {
    const bool reads = direction == Direction::to_host;
    auto& row = rows.emplace_back(TableRow{reads ? "to the host" : "to the device"});
    for (const char* by : {"pinned", "registered", "pageable", "kernel"})
      row.push_back(gigabytes_a_second(find_arm(arms.ways, link_arm_name(direction, by))));
    if (const auto rate =
            both != nullptr ? both->record.find(reads ? "to_host(GB/s)" : "to_device(GB/s)") : std::nullopt)
      row.push_back(format_figure(*rate));
  }
  body.table(rows, "lrrrrr");
  if (const auto overlap = both != nullptr ? both->record.find("overlap") : std::nullopt)
    body.detail(fmt::format("With both at once, {} of the shorter copy overlapped the other.",
                            format_percent(*overlap)));
}

// Every `stride`th size, as columns.
void add_curve(Document& body, const LinkArms& arms, std::size_t stride) {
  std::vector<TableRow> rows{{"to the host"}, {"pinned, time"}, {"pinned, GB/s"}, {"pageable, GB/s"}};
  for (std::size_t i = 0; i + 1 < arms.sizes.size(); i += 2 * stride) {
    const Arm& pinned = arms.sizes[i];
    rows[0].push_back(format_size(pinned.figures.moved_bytes));
    rows[1].push_back(format_seconds(pinned.time()));
    rows[2].push_back(gigabytes_a_second(&pinned));
    rows[3].push_back(gigabytes_a_second(&arms.sizes[i + 1]));
  }
  body.table(rows, "l" + std::string(rows[0].size() - 1, 'r'));
}

void add_sizes(Document& details, const LinkArms& arms) {
  std::vector<TableRow> rows{{"to the host", "pinned", "GB/s", "pageable", "GB/s"}};
  for (std::size_t i = 0; i + 1 < arms.sizes.size(); i += 2) {
    const Arm& pinned = arms.sizes[i];
    const Arm& pageable = arms.sizes[i + 1];
    rows.push_back({format_size(pinned.figures.moved_bytes), format_seconds(pinned.time()),
                    gigabytes_a_second(&pinned), format_seconds(pageable.time()),
                    gigabytes_a_second(&pageable)});
  }
  details.table(rows, "rrrrr");
}

std::string pinning_sentence(const LinkFinding& link, const Arm& pinned) {
  const auto cost =
      fmt::format("Pinning {} takes {}, and releasing it {}.", format_size(pinned.figures.moved_bytes),
                  format_seconds(pinned.time()), format_seconds(pinned.record.at("release_time(s)")));
  if (!link.pin_break_even_reuses) return cost + " It does not pay here, as pinned reads are no faster.";
  return fmt::format("{} It has paid after {}.", cost,
                     counted(static_cast<std::size_t>(*link.pin_break_even_reuses), "read"));
}

std::string together_sentence(const LinkArms& arms, const Arm& together) {
  double sum = 0;
  for (const auto& arm : arms.devices) sum += &arm == &together ? 0 : arm.rate();
  return fmt::format("{} devices at once deliver {} to the host. One at a time, their rates add up to {}.",
                     together.count("devices"), format_rate(together.rate()), format_rate(sum));
}

void add_devices(Document& details, const LinkArms& arms, const Arm& together) {
  std::vector<TableRow> rows{{"GB/s to the host", "alone", "all at once"}};
  for (const auto& arm : arms.devices) {
    const DeviceName device = arm.measured[axis::device];
    if (&arm != &together)
      rows.push_back({device.text(), gigabytes_a_second(&arm),
                      format_figure(together.record.at(device.text('-') + "(GB/s)"))});
  }
  details.table(rows, "lrr");
}

}  // namespace

std::string link_headline(const LinkFinding& link, const DeviceInfo& device) {
  auto text = fmt::format("The link of {} ({}) carries {} at {} to the host", device.name, device.model,
                          format_size(link.bytes), format_rate(link.to_host_rate.value_or(0)));
  if (link.to_device_rate) text += fmt::format(" and {} to the device", format_rate(*link.to_device_rate));
  if (link.pcie)
    text += fmt::format(", of a rated {}", format_rate(link.pcie->narrowest().rate().bytes_a_second()));
  return text + ".";
}

void add_link(Answer& answer, const LinkFinding& link, const LinkArms& arms) {
  constexpr std::size_t most_columns = 6;
  if (link.round_trip_seconds && link.half_peak_bytes) {
    answer.conclude(
        fmt::format("The smallest read takes {}, and one of {} reaches half of the peak of pinned reads, {}.",
                    format_seconds(*link.round_trip_seconds), format_size(*link.half_peak_bytes),
                    format_rate(link.peak_of_sizes)));
  }
  Document& body = answer.body;
  body.gap();
  add_ways(body, arms);
  if (!arms.sizes.empty()) {
    body.gap();
    add_curve(body, arms, divide_up(arms.sizes.size() / 2, most_columns));
    add_sizes(answer.details, arms);
  }
  body.gap();
  if (link.pin_seconds) answer.conclude(pinning_sentence(link, arms.buffers.back()));
  if (const Arm* together = find_arm(arms.devices, "together")) {
    answer.conclude(together_sentence(arms, *together));
    add_devices(answer.details, arms, *together);
  }
  answer.details.paragraph(link.pcie ? "The link is PCIe " + link.pcie->text() + "."
                                     : "The link's rated speed is unknown.");
  add_device_time(answer.details, arms.ways.front());
  answer.details.gap();
}

Json link_verdict(const LinkFinding& link) {
  Json json = Json::object();
  for (const auto& [key, rate] : {std::pair{"link_to_host_gbps", link.to_host_rate},
                                  {"link_to_device_gbps", link.to_device_rate},
                                  {"together_gbps", link.together_rate}}) {
    if (rate) json[key] = *rate / 1e9;
  }
  if (link.pcie) {
    json["link_rated_gbps"] = link.pcie->narrowest().rate().bytes_a_second() / 1e9;
    json["link_narrowest_hop"] = link.pcie->text();
  }
  json["round_trip_s"] = or_null(link.round_trip_seconds);
  json["half_peak_bytes"] = or_null(link.half_peak_bytes);
  json["pin_break_even_reuses"] = or_null(link.pin_break_even_reuses);
  return json;
}

}  // namespace readbench
