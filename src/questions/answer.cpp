#include "questions/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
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
                                format_percent(rows.at("source_huge_fraction"))));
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

std::string scope_text(const Question& question) {
  return question.scenario.device.soft() && !question.link() ? ", counting the host's share only" : "";
}

std::string round_trip_headline(const Arm& baseline) {
  return fmt::format("Today the host works for only {} a frame. The bottleneck is the wait for the device.",
                     format_seconds(baseline.time()));
}

std::string undecoded_text(const Scenario& scenario) {
  if (!scenario.workload.encoded() || scenario.converts()) return "";
  return fmt::format("Decoding {} is not counted, and often costs most: add --to f32.",
                     dtype_names(scenario.workload.dtype));
}

std::string share_text(const Question& question) {
  std::vector<std::string> sentences;
  if (const auto link = question.link()) {
    sentences.push_back(fmt::format("The link is taken as {}{}.", format_rate(link->bytes_a_second),
                                    link->source.empty() ? "" : ", " + link->source));
  }
  if (const auto& seconds = question.scenario.share.command_seconds)
    sentences.push_back(fmt::format("A command is taken as {}.", format_seconds(*seconds)));
  return join(sentences, " ");
}

void add_workload(Document& body, const Question& question, const DeviceInfo& device) {
  const Scenario& scenario = question.scenario;
  const Workload& workload = scenario.workload;
  body.paragraph(fmt::format(
      "Read: {}{}{}; {} in {}{}.", question.label.empty() ? "" : question.label + ", ", describe(workload),
      scenario.converts() ? ", to " + host_type_names(scenario.method.to) : "",
      format_size(workload.total_moved_bytes()), counted(workload.total_commands(), "command"),
      scenario.device.soft() ? "" : fmt::format(" on {} ({})", device.name, device.model)));
  if (!question.assumed.empty()) body.paragraph("Assumed: " + join(question.assumed, ", ") + ".");
}

std::size_t lines_of(const Answer& answer, const Document& ending) {
  Document whole;
  whole.headline(answer.headline);
  whole.append(answer.body);
  whole.append(ending);
  return static_cast<std::size_t>(std::ranges::count(whole.text(), '\n')) + 1;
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
  bool stopped_early = false;
  for (const auto& arm : arms) {
    stopped_early |= arm.seconds.size() < least_rounds;
    faults.insert(arm.placement_faults.begin(), arm.placement_faults.end());
    if (arm.seconds.size() >= least_rounds) rounds = std::min(rounds, arm.seconds.size());
  }
  body.paragraph(fmt::format("Placement {}: {}.", faults.empty() ? "verified" : "seen",
                             observed_placement(arms.front())));
  if (!faults.empty()) body.paragraph(fmt::format("Placement NOT verified: {}.", fmt::join(faults, "; ")));
  body.paragraph(fmt::format("{} shuffled rounds{}{}, every byte checked, on {}.", rounds,
                             stopped_early ? ", or fewer for what had clearly lost" : "",
                             rounds < good_rounds ? " (--time gives more)" : "", run_facts.cpu_model));
}

std::optional<std::string> overrun_note(const RunFacts& run_facts) {
  if (run_facts.spent_seconds <= tolerated_overrun * run_facts.allowed_seconds) return {};
  return fmt::format(
      "this took {} for a --time of {}: at this size, set-up and the {} rounds that a comparison "
      "needs take that long",
      format_seconds(run_facts.spent_seconds), format_seconds(run_facts.allowed_seconds), least_rounds);
}

Json interval_json(const Estimate& estimate) { return {estimate.low, estimate.high}; }

Json arm_json(const Arm& arm) {
  Json json{{"name", arm.name()},
            {"case", arm.record.step},
            {"time_s", arm.time()},
            {"time_interval_s", interval_json(arm.figures.time)},
            {"speedup", arm.speedup.value},
            {"speedup_interval", interval_json(arm.speedup)},
            {"moved_bytes", arm.figures.moved_bytes},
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

Json common_json(const Question& question, const RunFacts& run_facts, std::span<const Arm> arms) {
  const Workload& workload = question.scenario.workload;
  Json json{{"device", run_facts.device.name},
            {"workload",
             {{"name", workload_name(workload)},
              {"description", describe(workload)},
              {"useful_bytes", workload.total_useful_bytes()},
              {"moved_bytes", workload.total_moved_bytes()},
              {"cores", workload.total_commands()}}},
            {"given", Json::object()},
            {"arms", arms_json(arms)},
            {"skipped", Json::object()}};
  if (!question.origin.empty()) json["workload"]["origin"] = question.origin;
  if (!question.assumed.empty()) json["workload"]["assumed"] = question.assumed;
  if (const auto link = question.link()) {
    json["given"]["link_gbps"] = link->bytes_a_second / 1e9;
    if (!link->source.empty()) json["given"]["link_source"] = link->source;
  }
  if (const auto& seconds = question.scenario.share.command_seconds)
    json["given"]["command_cost_s"] = *seconds;
  for (const auto& [name, reason] : run_facts.skipped) json["skipped"][name] = reason;
  return json;
}

}  // namespace readbench
