// What `ceiling` prints, and its JSON.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "benches/catalogue.hpp"
#include "questions/ceiling/ceiling.hpp"

namespace readbench {
namespace {

std::string observed_sentence(const ObservedCopy& observed) {
  const auto text =
      fmt::format("Your {} is {} of {}", format_rate(observed.rate), format_percent(observed.fraction),
                  observed.against_link ? "the link's rate" : "that ceiling");
  if (observed.fraction <= least_speedup) return text + ".";
  return text +
         (observed.against_link
              ? ", so it counts more bytes than cross the link, or stops the clock before they have landed."
              : ", so it is not this copy: it has a warm source, several threads or fewer bytes than it "
                "counts.");
}

std::string copy_sentence(const CeilingFinding& finding) {
  const auto& kernels = finding.arms.kernels;
  const Arm& best = kernels[finding.best];
  auto text = fmt::format("One core copies {} at {} with memcpy, and at {} at best, which is {} faster.",
                          format_size(best.figures.moved_bytes), format_rate(kernels.front().rate()),
                          format_rate(best.rate()), speedup_text(best.speedup.value));
  if (const auto total = best.record.find("total(GB/s)")) {
    text += fmt::format(" That is for each of {} at once, and {} in all.",
                        counted(best.count("ranks"), "rank"), format_rate(*total * 1e9));
  }
  return text;
}

// What else would raise the ceiling.
std::string conditions_sentence(const CeilingFinding& finding) {
  const auto& arms = finding.arms.by_condition;
  std::vector<std::string> parts;
  if (const auto& gain = finding.huge_destination_speedup; gain && helps(*gain))
    parts.push_back(speedup_text(gain->value) + " with a destination on huge pages");
  const auto threaded = std::ranges::max(
      arms, {}, [](const Arm& arm) { return arm.measured[axis::threads] > 1 ? arm.rate() : 0; });
  std::string no_gain;
  if (const auto threads = threaded.measured[axis::threads]; threads > 1) {
    const double gain = threaded.rate() / find_arm(arms, "reference-library")->rate();
    if (gain > least_speedup) {
      parts.push_back(fmt::format("{} on {} threads", speedup_text(gain), threads));
    } else {
      no_gain = "More threads gain nothing. ";
    }
  }
  return fmt::format("{}{}A destination of new pages cuts memcpy to {} of its speed.",
                     parts.empty() ? "" : "readbench::copy gains a further " + join(parts, ", and ") + ". ",
                     no_gain, format_percent(find_arm(arms, "dest-fresh-memcpy")->speedup.value));
}

// memcpy, what the user can call, the best, and the limits.
void add_best_kernels(Document& body, const CeilingFinding& finding) {
  const auto& arms = finding.arms.kernels;
  std::vector<std::pair<const Arm*, std::string>> shown{{&arms.front(), "memcpy"},
                                                        {find_arm(arms, "library"), "readbench::copy"}};
  const auto add = [&](const Arm* arm, const std::string& label) {
    if (std::ranges::count(shown, arm, [](const auto& row) { return row.first; }) == 0)
      shown.emplace_back(arm, label);
  };
  const std::string& own = finding.options.question.scenario.method.kernel;
  add(find_arm(arms, own), "yours, " + own);
  add(&arms[finding.best], "the best, " + arms[finding.best].fact("kernel"));
  add(find_arm(arms, "read"), "limit: reading alone");
  add(find_arm(arms, "write"), "limit: writing alone");
  const double fastest =
      std::ranges::min(shown, {}, [](const auto& row) { return row.first->time(); }).first->time();
  std::vector<TableRow> rows{{"", "time", "GB/s", "gain"}};
  for (const auto& [arm, label] : shown) {
    rows.push_back({label, format_seconds(arm->time()), format_figure(arm->rate() / 1e9),
                    arm == &arms.front() ? "" : speedup_text(arm->speedup.value),
                    format_bar(fastest / arm->time(), 30)});
  }
  body.gap();
  body.table(rows, "lrrrl");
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
  std::vector<TableRow> rows{{"kernel", "time", "GB/s", "speedup", "95% interval", "samples"}};
  for (const Arm* arm : order) {
    std::string label = arm->name();
    if (arm->measured.benchmark != &hugepage_copy()) label += " only";
    if (arm->name() == "auto") label += " = " + arm->fact("kernel");
    rows.push_back({label, format_seconds(arm->time()), format_figure(arm->rate() / 1e9),
                    speedup_text(arm->speedup.value), interval_text(arm->speedup),
                    format_count(arm->seconds.size())});
  }
  body.table(rows, "lrrrrr");
  body.detail(fmt::format("Reading and then writing would take {}; the best copy takes {}.",
                          format_seconds(find_arm(arms, "read")->time() + find_arm(arms, "write")->time()),
                          format_seconds(arms[finding.best].time())));
}

// These rounds are not the kernels', and the machine drifts between the two. So only ratios are shown.
void add_conditions(Document& body, const CeilingFinding& finding) {
  const auto& arms = finding.arms.by_condition;
  if (arms.empty()) return;
  std::vector<TableRow> rows{{"condition, on " + format_size(arms.front().figures.moved_bytes), "memcpy",
                              "95% interval", "library", "page faults"}};
  for (const auto& condition : finding.arms.conditions) {
    const Arm& plain = *find_arm(arms, condition.arm("memcpy"));
    rows.push_back({condition.meaning, speedup_text(plain.speedup.value), interval_text(plain.speedup),
                    speedup_text(find_arm(arms, condition.arm("library"))->speedup.value),
                    format_count(plain.count("page_faults"))});
  }
  body.gap();
  body.table(rows, "lrrrr");
  body.paragraph(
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

std::string likeness_sentence(const ObservedCopy& observed) {
  const auto label = [](const Likeness& of) {
    return fmt::format("{} ({})", of.meaning, format_rate(of.rate));
  };
  const char* copier = observed.against_link ? "the link" : "memcpy";
  std::vector<std::string> labels;
  labels.reserve(observed.reproduced_by.size());
  constexpr std::size_t most_named = 3;
  for (const auto& likeness : observed.reproduced_by) {
    if (labels.size() < most_named) labels.push_back(label(likeness));
  }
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
  if (finding.link) json.update(link_verdict(*finding.link));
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
  Answer answer{.json = common_json(question, finding.run_facts, arms.kernels)};
  answer.json["verdict"] = ceiling_verdict(finding);
  if (finding.observed)
    answer.json["given"]["observed_s"] =
        ratio_of(question.scenario.workload.moved_bytes(), finding.observed->rate);
  const std::vector<Arm> link = arms.link.all();
  auto all = arms.kernels;
  for (const auto& [key, part] :
       {std::pair{"conditions", &arms.by_condition}, {"numa", &arms.numa}, {"link", &link}}) {
    if (!part->empty()) answer.json[key] = arms_json(*part);
    all.insert(all.end(), part->begin(), part->end());
  }
  for (const auto& condition : arms.conditions) {
    for (const auto& kernel : condition.kernels)
      answer.legend.push_back(
          {{"name", condition.arm(kernel)}, {"about", kernel + ", " + condition.meaning}});
  }

  const auto conclude_on_observed = [&] {
    if (!finding.observed) return;
    const ObservedCopy& observed = *finding.observed;
    answer.conclude(observed_sentence(observed) +
                    (observed.nearest ? " " + likeness_sentence(observed) : ""));
  };
  if (finding.link) {
    answer.headline = link_headline(*finding.link, finding.run_facts.device);
    conclude_on_observed();
    add_link(answer, *finding.link, arms.link);
    answer.conclude(copy_sentence(finding));
  } else {
    answer.headline = copy_sentence(finding);
    if (const Estimate& gain = find_arm(arms.kernels, "library")->speedup; helps(gain))
      answer.conclude(
          fmt::format("Call readbench::copy in place of memcpy for {} of that.", speedup_text(gain.value)));
    conclude_on_observed();
    add_best_kernels(answer.body, finding);
    answer.body.gap();
    if (find_arm(arms.by_condition, "dest-fresh-memcpy") != nullptr)
      answer.conclude(conditions_sentence(finding));
  }

  add_kernels(answer.details, finding);
  add_conditions(answer.details, finding);
  add_numa(answer.details, arms.numa);
  answer.details.gap();
  add_closing(answer.details, finding.run_facts, all);
  return answer;
}

}  // namespace readbench
