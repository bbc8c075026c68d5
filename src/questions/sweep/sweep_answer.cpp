// What `sweep` prints, and its JSON.
#include <fmt/format.h>

#include "base/units.hpp"
#include "questions/sweep/plot.hpp"
#include "questions/sweep/sweep.hpp"

namespace readbench {
namespace {

const Arm& own_point(const SweepFinding& finding, Mode mode) {
  return *find_arm(finding.arms, point_name(Series::total, mode, finding.plan.own_cores));
}

std::string sweep_headline(const SweepFinding& finding) {
  const SweepPlan& plan = finding.plan;
  const CostFit& fit = finding.fits.at(Mode::per_core);
  const auto cost = fmt::format("One command costs {}{}, which is more than the copy for shards under {} B. ",
                                format_seconds(fit.per_command_seconds.value),
                                finding.run_facts.device.host_only ? " (host cost only)" : "",
                                format_figure(fit.break_even_bytes.value));
  const auto shards = fmt::format(
      "{} with {} B each{}", counted(plan.own_cores, "core"), format_count(plan.total_bytes / plan.own_cores),
      own_point(finding, Mode::per_core).device_seconds() > 0 ? ", counting the device's share" : "");
  if (finding.batching == Batching::does_not_help)
    return cost + fmt::format("Batching would not help on {}.", shards);
  if (finding.batching == Batching::helps) {
    return cost + fmt::format("On {}, {} is {} faster than per-core.", shards, mode_names(finding.best_mode),
                              speedup_text(finding.gain.value));
  }
  return cost + fmt::format(
                    "The host was too noisy to tell whether batching helps on {}: {} measured {}x. Try a "
                    "longer --time.",
                    shards, mode_names(finding.best_mode), interval_text(finding.gain));
}

void add_series(Document& body, const SweepFinding& finding, Series series, const std::string& title) {
  constexpr std::string_view marks = "PBGARM";
  static_assert(marks.size() == mode_names.names.size());
  const SweepPlan& plan = finding.plan;
  std::vector<std::string> labels;
  std::vector<std::string> legend;
  std::vector<Curve> curves;
  labels.reserve(plan.cores.size());
  for (const auto cores : plan.cores) labels.push_back(std::to_string(cores));
  for (const auto mode : plan.modes) {
    auto& curve = curves.emplace_back(Curve{marks[static_cast<std::size_t>(mode)], {}});
    for (const auto cores : plan.cores)
      curve.seconds.push_back(find_arm(finding.arms, point_name(series, mode, cores))->time());
    legend.push_back(fmt::format("{} {}", curve.mark, mode_names(mode)));
  }
  body.gap();
  body.paragraph(fmt::format("{} ({}):", title, join(legend, ", ")));
  body.figure(plot_times(labels, curves));
}

void add_fits(Document& body, const SweepFinding& finding) {
  std::vector<TableRow> rows{
      {"mode", "per core", "95% interval", "per byte", "95% interval", "break-even shard", "worst fit"}};
  const auto picoseconds = [](double seconds) { return format_figure(seconds * 1e12); };
  for (const auto& [mode, fit] : finding.fits) {
    rows.push_back(
        {mode_names(mode), format_seconds(fit.per_command_seconds.value),
         format_seconds(fit.per_command_seconds.low) + " - " + format_seconds(fit.per_command_seconds.high),
         picoseconds(fit.per_byte_seconds.value) + " ps",
         picoseconds(fit.per_byte_seconds.low) + "-" + picoseconds(fit.per_byte_seconds.high),
         format_figure(fit.break_even_bytes.value) + " B", format_percent(fit.worst_error)});
  }
  body.gap();
  body.paragraph("Fitted on both series:");
  body.table(rows, "lrrrrrr");
  body.gap();
}

Json fit_json(const CostFit& fit) {
  return {{"per_command_s", fit.per_command_seconds.value},
          {"per_command_interval_s", interval_json(fit.per_command_seconds)},
          {"per_byte_s", fit.per_byte_seconds.value},
          {"per_byte_interval_s", interval_json(fit.per_byte_seconds)},
          {"fixed_s", fit.fixed_seconds.value},
          {"break_even_shard_bytes", fit.break_even_bytes.value},
          {"break_even_interval_bytes", interval_json(fit.break_even_bytes)},
          {"worst_fit_error", fit.worst_error}};
}

}  // namespace

Answer answer_of(const SweepFinding& finding) {
  const auto& [options, run_facts, plan, arms, fits, batching, best_mode, gain, issue] = finding;
  Answer answer{.headline = sweep_headline(finding), .json = common_json(options.question, run_facts, arms)};
  for (std::size_t i = 0; i < arms.size(); ++i) {
    answer.json["arms"][i].update(
        {{"cores", arms[i].measured[axis::cores]}, {"mode", mode_names(arms[i].measured[axis::mode])}});
  }
  Json& verdict = answer.json["verdict"] = {{"batching_helps", batching == Batching::helps},
                                            {"batching", batching_names(batching)},
                                            {"cores", plan.own_cores},
                                            {"host_only", run_facts.device.host_only}};
  verdict.update(fit_json(fits.at(Mode::per_core)));
  for (const auto& [mode, fit] : fits) verdict["modes"][mode_names(mode)] = fit_json(fit);

  Document& body = answer.body;
  body.gap();
  add_workload(body, options.question, run_facts.device);
  add_series(body, finding, Series::total, fmt::format("{} B in all", format_count(plan.total_bytes)));
  add_series(body, finding, Series::shard,
             fmt::format("{} B on each core", format_count(options.shard_bytes)));
  add_fits(body, finding);
  if (issue) {
    verdict["issue_s"] = issue->alone_seconds;
    verdict["issue_with_waiter_s"] = issue->waking_seconds;
    answer.conclude(fmt::format(
        "A command's cost is issuing it and reading its record. Issuing alone takes {} with nobody waiting, "
        "as in "
        "the curves, and {} when it has to wake a reader that sleeps on the condition variable{}.",
        format_seconds(issue->alone_seconds), format_seconds(issue->waking_seconds),
        issue->on_one_cpu ? " (here on the same CPU)" : ""));
  }
  const Arm& per_core = own_point(finding, Mode::per_core);
  if (per_core.device_seconds() > 0) {
    answer.conclude(fmt::format(
        "The device's share is {} beside the host's {}, and one gather would make it {}. {}",
        format_seconds(per_core.device_seconds()), format_seconds(per_core.time()),
        format_seconds(own_point(finding, Mode::gather).device_seconds()), share_text(options.question)));
  }
  if (const auto& seconds = options.question.scenario.share.command_seconds)
    verdict["device_commands_s"] = *seconds * static_cast<double>(plan.own_cores);
  add_device_time(body, per_core);
  add_closing(body, run_facts, arms);
  return answer;
}

}  // namespace readbench
