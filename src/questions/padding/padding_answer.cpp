// What `padding` prints, and its JSON.
#include <fmt/format.h>

#include "base/units.hpp"
#include "questions/padding/padding.hpp"
#include "scenario/workload_name.hpp"

namespace readbench {
namespace {

std::string padding_headline(const PaddingFinding& finding) {
  const Subject& subject = finding.options.subject;
  const Workload& workload = subject.workload;
  const double wasted = 1 - ratio_of(workload.useful_bytes(), workload.moved_bytes());
  const auto opening = wasted > 0 ? fmt::format("Padding is {} of the bytes moved.", percent_text(wasted))
                                  : "This tensor has no padding.";
  if (!finding.best)
    return opening + " No strategy can remove any without decoding." + undecoded_text(subject);
  const Arm& best = finding.arms[*finding.best];
  if (*finding.best != 0) {
    return fmt::format("{} Best: {}, {} faster than strip-after{}.", opening, best.name(),
                       speedup_text(best.overall->value),
                       scope_text(finding.run_facts.device, best.device_seconds() > 0));
  }
  if (best.device_seconds() > best.time())
    return opening + " The device's share is the larger, and no strategy surely shortens it.";
  if (workload.arrives_packed() && !subject.converts())
    return opening + " It arrives in row order, so there is nothing to strip.";
  return opening +
         (finding.too_noisy
              ? " The host was too noisy to tell whether a strategy beats strip-after: try a longer --time."
              : " No strategy is faster than strip-after.");
}

void add_strategies(Document& body, const PaddingFinding& finding) {
  const Predictions& predictions = finding.predictions;
  std::vector<TableRow> rows{{"strategy", "measured", "predicted", "by bytes", "speedup", "95% interval",
                              "useful GB/s", "moved GB/s", "frames/s"}};
  for (const auto& arm : finding.arms) {
    const auto predicted = predictions.seconds.find(arm.name());
    const bool reads_all = arm.measured[axis::strategy] != Strategy::strip_fused;
    rows.push_back(
        {arm.name(), format_seconds(arm.time()),
         predicted == predictions.seconds.end() ? "" : format_seconds(predicted->second),
         format_seconds(finding.proportional_seconds.at(arm.name())), speedup_text(arm.speedup.value),
         interval_text(arm.speedup), format_figure(arm.record.at("useful(GB/s)")),
         reads_all ? format_figure(arm.rate() / 1e9) : "", format_figure(1 / arm.frame_seconds())});
  }
  body.table(rows, "lrrrrrrrr");
  body.detail(std::string(trim(fmt::format(
      R"("predicted" was fitted beforehand on tensors of {} and {}. "by bytes" is the estimate that time is )"
      "proportional to the bytes moved. padded leaves the padding in, so it is never the best, and "
      "strip-fused never "
      "reads it. {}",
      format_size(predictions.fitted_on[0].moved_bytes()),
      format_size(predictions.fitted_on[1].moved_bytes()),
      share_text(finding.options.subject, finding.run_facts)))));
}

std::string budget_sentence(const PaddingFinding& finding) {
  const auto& [over_baseline, over_rival, rival] = *finding.budget;
  if (over_baseline == 0) return "Budget: none. Packing on the device wins nothing here.";
  const bool counts = !finding.run_facts.device.host_only;
  return fmt::format(
      "Budget: {}, and the device may spend {}{} packing before the win over strip-after is gone{}.",
      counts ? "its packing kernel is in the time" : "packing is not in the time",
      format_seconds(over_baseline), counts ? " more" : "",
      rival == 0 ? ""
                 : fmt::format(", and {} before {} is as good", format_seconds(over_rival),
                               finding.arms[rival].name()));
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
  const Subject& subject = finding.options.subject;
  const Waste waste = waste_of(subject.workload);
  Answer answer{.headline = padding_headline(finding),
                .json = common_json(subject, finding.run_facts, finding.arms)};
  answer.json["verdict"] = padding_verdict(finding, waste);

  Document& body = answer.body;
  body.gap();
  add_workload(body, subject, finding.run_facts.device);
  body.detail(fmt::format("Waste: {} B of tile, {} B of page and {} B of shard padding",
                          format_count(waste.tile_bytes), format_count(waste.page_bytes),
                          format_count(waste.shard_bytes)));
  body.detail(fmt::format("Destination: {}{}", dest_names(finding.arms.front().measured[axis::dest]),
                          subject.assumes_dest() ? " (assumed; see --dest)" : ""));
  body.gap();
  add_strategies(body, finding);
  body.gap();
  if (finding.budget) answer.conclude(budget_sentence(finding));
  if (const auto& target = finding.options.target_fps) {
    answer.json["given"]["target_fps"] = *target;
    answer.conclude(fmt::format("Meets the target of {} frames/s: {}.", format_figure(*target),
                                finding.meets_target.empty() ? "none" : join(finding.meets_target, ", ")));
  }
  add_device_time(body, finding.arms.front());
  add_closing(body, finding.run_facts, finding.arms);
  return answer;
}

}  // namespace readbench
