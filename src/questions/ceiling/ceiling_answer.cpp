// What `ceiling` prints, and its JSON.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "questions/ceiling/ceiling.hpp"

namespace readbench {
namespace {

std::string observed_clause(const ObservedCopy& observed) {
  const auto text =
      fmt::format(" Your {} is {} of {}", format_rate(observed.rate), format_percent(observed.fraction),
                  observed.against_link ? "the link's rate" : "that ceiling");
  if (observed.fraction <= least_speedup) return text + ".";
  return text +
         (observed.against_link
              ? ", so it counts more bytes than cross the link, or stops the clock before they have landed."
              : ", so it is not this copy: it has a warm source, several threads or fewer bytes than it "
                "counts.");
}

std::string ceiling_headline(const CeilingFinding& finding) {
  const Arm& best = finding.arms.kernels[finding.best];
  auto text = fmt::format("Ceiling: {} on one core, with {}, which is {} memcpy.", format_rate(best.rate()),
                          best.fact("kernel"), speedup_text(best.speedup.value));
  if (const auto total = best.record.find("total(GB/s)")) {
    text += fmt::format(" That is for each of {} at once, and {} in all.",
                        counted(best.count("ranks"), "rank"), format_rate(*total * 1e9));
  }
  if (finding.to_host_rate && finding.to_device_rate) {
    text += fmt::format(" The link of {} carries {} to the host and {} to the device.",
                        finding.run_facts.device.name, format_rate(*finding.to_host_rate),
                        format_rate(*finding.to_device_rate));
  }
  if (finding.observed) text += observed_clause(*finding.observed);
  if (const auto& gain = finding.huge_destination_speedup; gain && helps(*gain))
    text +=
        fmt::format(" A destination on huge pages raises the copy's ceiling {}.", speedup_text(gain->value));
  return text;
}

void add_kernels(Document& body, const CeilingFinding& finding) {
  const auto& arms = finding.arms.kernels;
  const Case& reference = arms.front().measured;
  body.paragraph(fmt::format(
      "Copying {} B from a {} source into a {} destination:", format_count(reference[axis::bytes]),
      cache_names(reference[axis::cache]), dest_names(reference[axis::dest])));
  std::vector<const Arm*> order;
  order.reserve(arms.size());
  for (const auto& arm : arms) order.push_back(&arm);
  std::ranges::stable_sort(order, {}, &Arm::time);
  std::vector<TableRow> rows{{"kernel", "time", "GB/s", "speedup", "95% interval"}};
  for (const Arm* arm : order) {
    std::string label = arm->name();
    if (arm->measured.benchmark != &hugepage_copy()) label += " only";
    if (arm->name() == "auto") label += " = " + arm->fact("kernel");
    rows.push_back({label, format_seconds(arm->time()), format_figure(arm->rate() / 1e9),
                    speedup_text(arm->speedup.value), interval_text(arm->speedup),
                    format_bar(order.front()->time() / arm->time(), 24)});
  }
  body.table(rows, "lrrrrl");
  body.detail(fmt::format("Reading and then writing would take {}; the best copy takes {}.",
                          format_seconds(find_arm(arms, "read")->time() + find_arm(arms, "write")->time()),
                          format_seconds(arms[finding.best].time())));
}

// These rounds are not the kernels', and the machine drifts between the two. So only ratios are shown.
void add_conditions(Answer& answer, const CeilingFinding& finding) {
  const auto& arms = finding.arms.by_condition;
  if (arms.empty()) return;
  std::vector<TableRow> rows{
      {"condition, over memcpy as above", "memcpy", "95% interval", "library", "page faults"}};
  for (const auto& condition : finding.arms.conditions) {
    const Arm& plain = *find_arm(arms, condition.arm("memcpy"));
    rows.push_back({condition.meaning, speedup_text(plain.speedup.value), interval_text(plain.speedup),
                    speedup_text(find_arm(arms, condition.arm("library"))->speedup.value),
                    format_count(plain.count("page_faults"))});
  }
  answer.body.gap();
  answer.body.table(rows, "lrrrr");
  answer.conclude(
      fmt::format("With the result read straight away, readbench::copy runs at {} memcpy, and "
                  "readbench::copy_for_reading at {}.",
                  speedup_text(finding.copy_then_read_speedup->value),
                  speedup_text(finding.copy_for_reading_speedup->value)));
}

void add_numa(Document& body, const std::vector<Arm>& arms) {
  if (arms.empty()) return;
  std::vector<TableRow> rows{
      {"CPU", "source node", "destination node", "library GB/s", "speedup", "95% interval"}};
  for (const auto& arm : arms) {
    const auto id = [&](const auto& axis) { return axis.format(arm.measured[axis]); };
    rows.push_back({id(axis::cpu), id(axis::source_node), id(axis::dest_node),
                    format_figure(arm.rate() / 1e9), speedup_text(arm.speedup.value),
                    interval_text(arm.speedup)});
  }
  body.gap();
  body.table(rows, "rrrrrr");
}

void add_link(Document& body, const CeilingFinding& finding) {
  const auto& arms = finding.arms.link;
  if (arms.empty()) return;
  const DeviceInfo& device = finding.run_facts.device;
  const auto& rated = finding.arms.pcie;
  std::vector<TableRow> rows{{"direction", "host memory", "time", "GB/s", rated ? "of rated" : ""}};
  for (const auto& arm : arms) {
    rows.push_back({direction_names(arm.measured[axis::direction]),
                    host_memory_names(arm.measured[axis::host_memory]), format_seconds(arm.time()),
                    format_figure(arm.rate() / 1e9),
                    rated ? format_percent(arm.rate() / rated->narrowest().rate().bytes_a_second()) : ""});
  }
  body.gap();
  body.paragraph(fmt::format("The link of {}, {}: {}", device.name, device.model,
                             rated ? "PCIe " + rated->text() : "its rated speed is unknown"));
  body.table(rows, "llrrr");
  add_device_time(body, arms.front());
}

std::string likeness_sentence(const ObservedCopy& observed) {
  const auto label = [](const Likeness& of) {
    return fmt::format("{} ({})", of.meaning, format_rate(of.rate));
  };
  const char* copier = observed.against_link ? "the link" : "memcpy";
  std::vector<std::string> labels;
  labels.reserve(observed.reproduced_by.size());
  for (const auto& likeness : observed.reproduced_by) labels.push_back(label(likeness));
  if (labels.empty())
    return fmt::format("No condition brings {} within 25% of your figure. The nearest: {}.", copier,
                       label(*observed.nearest));
  return fmt::format("Your figure is within 25% of {} with: {}.", copier, join(labels, "; "));
}

Json ceiling_verdict(const CeilingFinding& finding) {
  const auto& kernels = finding.arms.kernels;
  Json json{{"ceiling_gbps", kernels[finding.best].rate() / 1e9},
            {"best_kernel", kernels[finding.best].fact("kernel")},
            {"auto_kernel", find_arm(kernels, "auto")->fact("kernel")},
            {"read_gbps", find_arm(kernels, "read")->rate() / 1e9},
            {"write_gbps", find_arm(kernels, "write")->rate() / 1e9}};
  for (const auto& [key, gain] : {std::pair{"huge_destination_speedup", finding.huge_destination_speedup},
                                  {"copy_then_read_speedup", finding.copy_then_read_speedup},
                                  {"copy_for_reading_speedup", finding.copy_for_reading_speedup}}) {
    if (gain) json[key] = gain->value;
  }
  if (finding.to_host_rate) json["link_to_host_gbps"] = *finding.to_host_rate / 1e9;
  if (finding.to_device_rate) json["link_to_device_gbps"] = *finding.to_device_rate / 1e9;
  if (const auto& pcie = finding.arms.pcie) {
    json["link_rated_gbps"] = pcie->narrowest().rate().bytes_a_second() / 1e9;
    json["link_narrowest_hop"] = pcie->text();
  }
  if (const auto& observed = finding.observed) {
    json["observed_fraction"] = observed->fraction;
    json["observed_against"] = observed->against_link ? "link" : "copy";
    if (!observed->nearest) return json;
    json["nearest_condition"] = observed->nearest->name;
    json["reproduced_by"] = Json::array();
    for (const auto& likeness : observed->reproduced_by) json["reproduced_by"].push_back(likeness.name);
  }
  return json;
}

}  // namespace

Answer answer_of(const CeilingFinding& finding) {
  const CeilingArms& arms = finding.arms;
  Question question = finding.options.question;
  if (finding.options.bytes)
    question = {
        .scenario = {.workload = plain_bytes(*finding.options.bytes), .device = question.scenario.device}};
  Answer answer{.headline = ceiling_headline(finding),
                .json = common_json(question, finding.run_facts, arms.kernels)};
  answer.json["verdict"] = ceiling_verdict(finding);
  if (finding.observed)
    answer.json["given"]["observed_s"] =
        ratio_of(question.scenario.workload.moved_bytes(), finding.observed->rate);
  auto all = arms.kernels;
  for (const auto& [key, part] :
       {std::pair{"conditions", &arms.by_condition}, {"numa", &arms.numa}, {"link", &arms.link}}) {
    if (!part->empty()) answer.json[key] = arms_json(*part);
    all.insert(all.end(), part->begin(), part->end());
  }
  for (const auto& condition : arms.conditions) {
    for (const auto& kernel : condition.kernels)
      answer.legend.push_back(
          {{"name", condition.arm(kernel)}, {"about", kernel + ", " + condition.meaning}});
  }

  answer.body.gap();
  add_kernels(answer.body, finding);
  add_conditions(answer, finding);
  add_numa(answer.body, arms.numa);
  add_link(answer.body, finding);
  answer.body.gap();
  if (finding.observed && finding.observed->nearest) answer.conclude(likeness_sentence(*finding.observed));
  add_closing(answer.body, finding.run_facts, all);
  return answer;
}

}  // namespace readbench
