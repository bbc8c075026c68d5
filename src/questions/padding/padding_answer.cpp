// What `padding` prints, and its JSON.
#include <fmt/format.h>

#include "base/units.hpp"
#include "questions/padding/padding.hpp"
#include "scenario/workload_name.hpp"

namespace readbench {
namespace {

std::string about(const Arm& arm) {
  const Strategy strategy = arm.measured[axis::strategy];
  if (arm.measured[axis::strip] == StripPass::to_torch && strategy != Strategy::device_packed)
    return "Drop the padding in one pass, with readbench.to_torch";
  switch (strategy) {
    case Strategy::padded: return "Copy it all, and leave the padding in";
    case Strategy::strip_after: return "Copy it all, and drop the padding in a second pass";
    case Strategy::strip_fused: return "Copy only the useful bytes, with readbench::strip or decode";
    case Strategy::pitched: return "Skip the padding with 2D copies";
    case Strategy::device_packed: return "Pack on the device, so that only the useful bytes leave it";
    case Strategy::direct: return "Read into pinned memory, and drop the padding in a second pass";
  }
  return "";
}

bool is_round_trip(const PaddingFinding& finding) {
  return is_within_round_trip(finding.arms.front(), finding.run_facts.device);
}

std::string padding_headline(const PaddingFinding& finding) {
  if (is_round_trip(finding)) return round_trip_headline(finding.arms.front());
  const Question& question = finding.options.question;
  const Workload& workload = question.scenario.workload;
  const double wasted = 1 - ratio_of(workload.useful_bytes(), workload.moved_bytes());
  return fmt::format("Today: {} a frame{}. {}", format_seconds(finding.arms.front().frame_seconds()),
                     scope_text(question),
                     wasted > 0 ? fmt::format("Padding is {} of the bytes.", format_percent(wasted))
                                : "This tensor has no padding.");
}

std::string best_sentence(const PaddingFinding& finding) {
  const Scenario& scenario = finding.options.question.scenario;
  if (!finding.best)
    return std::string(trim("Nothing can remove any without decoding. " + undecoded_text(scenario)));
  if (is_round_trip(finding)) return round_trip_text;
  const Arm& best = finding.arms[*finding.best];
  if (*finding.best != 0) {
    return fmt::format("Best fix, {}: {}, {} faster. {}.", best.name(), format_seconds(best.frame_seconds()),
                       speedup_text(best.overall->value), about(best));
  }
  if (best.device_seconds() > best.time())
    return "The device's share is the larger, and no fix surely shortens it.";
  if (scenario.workload.arrives_packed() && !scenario.converts())
    return "It arrives in row order, so there is nothing to strip.";
  return finding.too_noisy ? "The host was too noisy to tell whether any fix helps: try a longer --time."
                           : "No other way to remove it is faster.";
}

void add_fixes(Document& body, const PaddingFinding& finding) {
  std::vector<TableRow> rows{{"fix", "frame", "gain", ""}};
  for (const auto& arm : std::span(finding.arms).subspan(2)) {
    if (arm.measured[axis::strategy] == Strategy::padded) continue;
    rows.push_back(
        {arm.name(), format_seconds(arm.frame_seconds()), speedup_text(arm.overall->value), about(arm)});
  }
  if (rows.size() == 1 || is_round_trip(finding)) return;
  body.gap();
  body.table(rows, "lrrl");
}

void add_strategies(Document& body, const PaddingFinding& finding) {
  const Predictions& predictions = finding.predictions;
  std::vector<TableRow> rows{{"strategy", "measured", "predicted", "by bytes", "speedup", "95% interval",
                              "useful GB/s", "frames/s"}};
  for (const auto& arm : finding.arms) {
    const auto predicted = predictions.seconds.find(arm.name());
    rows.push_back({arm.name(), format_seconds(arm.time()),
                    predicted == predictions.seconds.end() ? "" : format_seconds(predicted->second),
                    format_seconds(finding.proportional_seconds.at(arm.name())),
                    speedup_text(arm.speedup.value), interval_text(arm.speedup),
                    format_figure(arm.record.at("useful(GB/s)")), format_figure(1 / arm.frame_seconds())});
  }
  body.table(rows, "lrrrrrrr");
  body.detail(std::string(trim(fmt::format(
      R"("predicted" was fitted beforehand on tensors of {} and {}. "by bytes" is the estimate that time is )"
      "proportional to the bytes moved. padded leaves the padding in, so it is never the best. {}",
      format_size(predictions.fitted_on[0].moved_bytes()),
      format_size(predictions.fitted_on[1].moved_bytes()), share_text(finding.options.question)))));
}

std::string budget_sentence(const PaddingFinding& finding) {
  const auto& [over_baseline, over_rival, rival] = *finding.budget;
  if (over_baseline == 0) return "Packing on the device wins nothing here.";
  const bool counts = !finding.run_facts.device.host_only;
  const auto other = finding.arms[rival].name();
  if (rival != 0 && over_rival == 0) return fmt::format("Packing on the device wins nothing over {}.", other);
  return fmt::format(
      "The device's time for packing is {}. It may spend {}{} before the gain is gone{}.",
      counts ? "counted" : "not counted", format_seconds(over_baseline), counts ? " more" : "",
      rival == 0 ? "" : fmt::format(", and {} before {} is as good", format_seconds(over_rival), other));
}

Json padding_verdict(const PaddingFinding& finding, const Waste& waste) {
  Json json{
      {"best", finding.best ? Json(finding.arms[*finding.best].name()) : Json()},
      {"too_noisy", finding.too_noisy},
      {"predicted_s", finding.predictions.seconds},
      {"waste_bytes", {{"tile", waste.tile_bytes}, {"page", waste.page_bytes}, {"shard", waste.shard_bytes}}},
      {"host_only", finding.run_facts.device.host_only},
      {"proportional_s", finding.proportional_seconds},
      {"device_pack_budget_s", finding.budget ? Json(finding.budget->over_baseline_seconds) : Json()}};
  if (finding.budget) json["device_pack_budget_over_best_s"] = finding.budget->over_rival_seconds;
  for (const auto& workload : finding.predictions.fitted_on)
    json["fitted_on"].push_back(workload_name(workload));
  if (finding.options.target_fps) json["meets_target"] = finding.meets_target;
  return json;
}

}  // namespace

Answer answer_of(const PaddingFinding& finding) {
  const Question& question = finding.options.question;
  const Waste waste = waste_of(question.scenario.workload);
  Answer answer{.headline = padding_headline(finding),
                .json = common_json(question, finding.run_facts, finding.arms)};
  answer.json["verdict"] = padding_verdict(finding, waste);

  answer.conclude(best_sentence(finding));
  if (finding.budget) answer.conclude(budget_sentence(finding));
  if (const auto& target = finding.options.target_fps) {
    answer.json["given"]["target_fps"] = *target;
    answer.conclude(fmt::format("Meets the target of {} frames/s: {}.", format_figure(*target),
                                finding.meets_target.empty() ? "none" : join(finding.meets_target, ", ")));
  }
  add_fixes(answer.body, finding);
  answer.body.gap();
  add_workload(answer.body, question, finding.run_facts.device);
  for (const auto& arm : finding.arms) {
    answer.legend.push_back(
        {{"name", arm.name()},
         {"about", &arm == &finding.arms[1] ? "The baseline again, which shows the noise" : about(arm)}});
  }

  Document& details = answer.details;
  details.paragraph(fmt::format("Waste: {} B of tile, {} B of page and {} B of shard padding.",
                                format_count(waste.tile_bytes), format_count(waste.page_bytes),
                                format_count(waste.shard_bytes)));
  add_strategies(details, finding);
  add_device_time(details, finding.arms.front());
  add_closing(details, finding.run_facts, finding.arms);
  return answer;
}

}  // namespace readbench
