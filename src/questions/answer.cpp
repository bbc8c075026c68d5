#include "questions/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/units.hpp"
#include "harness/sampler.hpp"
#include "scenario/workload_name.hpp"

namespace readbench {
namespace {

// A question may take this many times its --time without saying why.
constexpr double tolerated_overrun = 1.2;

std::string observed_placement(const Arm& arm) {
  const StepRows& rows = arm.record;
  std::vector<std::string> parts{rows.find("ranks")
                                     ? fmt::format("{} on CPUs {} to {}", counted(arm.count("ranks"), "rank"),
                                                   arm.count("cpu_min"), arm.count("cpu_max"))
                                     : fmt::format("reader {} CPU {}",
                                                   arm.count("threads_pinned") == 0 ? "seen on" : "pinned to",
                                                   arm.count("cpu_min"))};
  if (rows.find("source_page_bytes")) {
    parts.push_back(fmt::format("source on {} pages ({}, {} huge)",
                                format_size(arm.count("source_page_bytes")), arm.fact("pages"),
                                percent_text(rows.at("source_huge_fraction"))));
    if (rows.find("source_node")) parts.back() += fmt::format(" of node {}", arm.count("source_node"));
  }
  if (rows.find("destination_node"))
    parts.push_back(fmt::format("destination on node {}", arm.count("destination_node")));
  return join(parts, "; ");
}

}  // namespace

std::string speedup_text(double speedup) { return format_figure(speedup) + "x"; }

std::string interval_text(const Estimate& estimate) {
  return format_figure(estimate.low) + "-" + format_figure(estimate.high);
}

std::string percent_text(double fraction) {
  const double percent = 100 * fraction;
  if (percent > 0 && percent < 1)
    return fmt::format("{:.{}f}%", percent, 1 - static_cast<int>(std::log10(percent)));
  return fmt::format("{:.{}f}%", percent, percent > 99 && percent < 100 ? 1 : 0);
}

std::string scope_text(const DeviceInfo& device, bool counts_share) {
  if (!device.host_only) return "";
  return counts_share ? " (host cost only; the device's share is arithmetic)" : " (host cost only)";
}

std::string undecoded_text(const Subject& subject) {
  if (!subject.leaves_encoded()) return "";
  return fmt::format(" Decoding {} is not counted, and often costs most: add --to f32.",
                     dtype_names(subject.workload.dtype));
}

std::string share_text(const Subject& subject, const RunFacts& run_facts) {
  if (!run_facts.device.host_only) return "";
  const auto& [link_rate, command_seconds] = run_facts.share;
  std::string text = "Frames/s leave out the link until you give --card or --link-rate.";
  if (const auto published = subject.published_link()) {
    text = fmt::format("The link is taken as {}, {}.", format_rate(published->bytes_a_second),
                       published->source);
  } else if (link_rate) {
    text = fmt::format("The link is taken as {}, {}.", format_rate(*link_rate),
                       subject.link_rate_given ? "your --link-rate" : "as the preset assumes");
  }
  if (command_seconds) text += fmt::format(" A command is taken as {}.", format_seconds(*command_seconds));
  return text;
}

void add_workload(Document& body, const Subject& subject, const DeviceInfo& device) {
  const Workload& workload = subject.workload;
  std::string text = "Workload: " + describe(workload);
  if (subject.is_preset())
    text += " (" + subject.preset->name + (subject.preset->is_example() ? ", an example)" : ")");
  if (!subject.source.empty()) text += ", from " + subject.source;
  if (subject.converts()) text += ", to " + host_type_names(subject.choices[axis::to]);
  body.paragraph(text);
  body.detail(fmt::format(
      "{} B moved, {} B useful, {}; {}", format_count(workload.moved_bytes()),
      format_count(workload.useful_bytes()), counted(workload.commands(), "command"),
      device.host_only ? "device " + device.name + ", host cost only" : device.name + ", " + device.model));
  if (!subject.assumed.empty()) body.detail("Assumed: " + join(subject.assumed, "; ") + ".");
}

void add_device_time(Document& body, const Arm& arm) {
  if (!arm.record.find("induced_fences")) return;
  const std::map<Timer, std::string> meaning{
      {Timer::host, "the host's clock between fences"},
      {Timer::event, "events, which include queueing behind other work"},
      {Timer::activity, "activity records, which leave out queueing"}};
  const auto seconds = arm.record.find("device_time(s)");
  std::string text =
      seconds ? fmt::format("Device time of {}: {}, by {}.", arm.name(), format_seconds(*seconds),
                            meaning.at(arm.measured[axis::timing]))
              : "Device time: not taken, since the host timer needs the fences that --fence off removes.";
  if (const auto fences = arm.count("induced_fences"); fences != 0) {
    text += fmt::format(" The timer added {}, which waited {} of the time shown.", counted(fences, "fence"),
                        format_seconds(arm.record.at("induced_fence_time(s)")));
  }
  body.paragraph(text);
}

void add_closing(Document& body, const RunFacts& run_facts, std::span<const Arm> arms) {
  std::map<std::string, std::vector<std::string>> arms_by_reason;
  for (const auto& [name, reason] : run_facts.skipped) arms_by_reason[reason].push_back(name);
  for (const auto& [reason, names] : arms_by_reason)
    body.paragraph("Not measured (" + join(names, ", ") + "): " + reason + ".");

  std::set<std::string> faults;
  std::size_t rounds = arms.front().seconds.size();
  for (const auto& arm : arms) {
    faults.insert(arm.placement_faults.begin(), arm.placement_faults.end());
    rounds = std::min(rounds, arm.seconds.size());
  }
  body.paragraph(fmt::format("Placement {}: {}.", faults.empty() ? "verified" : "seen",
                             observed_placement(arms.front())));
  if (!faults.empty()) body.paragraph(fmt::format("Placement NOT verified: {}.", fmt::join(faults, "; ")));
  body.paragraph(fmt::format("{} shuffled rounds{}, every byte checked, on {}.", rounds,
                             rounds < good_rounds ? " (--time gives more)" : "", run_facts.cpu_model));
}

std::optional<std::string> overrun_note(const RunFacts& run_facts) {
  if (run_facts.spent_seconds <= tolerated_overrun * run_facts.allowed_seconds) return {};
  return fmt::format(
      "this took {} for a --time of {}: at this size, set-up and the {} rounds that every arm "
      "needs take that long",
      format_seconds(run_facts.spent_seconds), format_seconds(run_facts.allowed_seconds), least_rounds);
}

Json interval_json(const Estimate& estimate) { return {estimate.low, estimate.high}; }

Json arm_json(const Arm& arm) {
  Json json{{"name", arm.name()},
            {"case", arm.record.step},
            {"time_s", arm.time()},
            {"time_interval_s", {arm.record.at("time_low(s)"), arm.record.at("time_high(s)")}},
            {"speedup", arm.speedup.value},
            {"speedup_interval", interval_json(arm.speedup)},
            {"moved_bytes", arm.count("moved_bytes")},
            {"commands", arm.count("commands")},
            {"samples", arm.seconds.size()}};
  if (arm.overall) {
    json["overall_speedup"] = arm.overall->value;
    json["overall_speedup_interval"] = interval_json(*arm.overall);
  }
  for (const auto& [key, row] : {std::pair{"moved_gbps", "moved(GB/s)"},
                                 {"useful_gbps", "useful(GB/s)"},
                                 {"total_gbps", "total(GB/s)"},
                                 {"frames_per_second", "frames_per_second"},
                                 {"page_faults", "page_faults"}}) {
    if (const auto value = arm.record.find(row)) json[key] = *value;
  }
  if (arm.facts.contains("kernel")) json["kernel"] = arm.fact("kernel");
  return json;
}

Json arms_json(std::span<const Arm> arms) {
  Json json = Json::array();
  for (const auto& arm : arms) json.push_back(arm_json(arm));
  return json;
}

Json common_json(const Subject& subject, const RunFacts& run_facts, std::span<const Arm> arms) {
  const Workload& workload = subject.workload;
  Json json{{"device", run_facts.device.name},
            {"workload",
             {{"name", workload_name(workload)},
              {"description", describe(workload)},
              {"useful_bytes", workload.useful_bytes()},
              {"moved_bytes", workload.moved_bytes()},
              {"cores", workload.commands()}}},
            {"given", Json::object()},
            {"arms", arms_json(arms)},
            {"skipped", Json::object()}};
  if (subject.is_preset()) json["workload"]["origin"] = subject.preset->origin;
  if (!subject.source.empty()) json["workload"]["origin"] = subject.source;
  if (!subject.assumed.empty()) json["workload"]["assumed"] = subject.assumed;
  const auto& [link_rate, command_seconds] = run_facts.share;
  if (const auto published = subject.published_link(); published && run_facts.device.host_only) {
    json["given"]["link_gbps"] = published->bytes_a_second / 1e9;
    json["given"]["link_source"] = published->source;
  } else if (link_rate) {
    json["given"]["link_gbps"] = *link_rate / 1e9;
  }
  if (command_seconds) json["given"]["command_cost_s"] = *command_seconds;
  for (const auto& [name, reason] : run_facts.skipped) json["skipped"][name] = reason;
  return json;
}

}  // namespace readbench
