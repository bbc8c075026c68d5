// What `sweep` prints, and its JSON.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/units.hpp"
#include "questions/sweep/sweep.hpp"

namespace readbench {
namespace {

const Arm& own_point(const SweepFinding& finding, Mode mode) {
  return *find_arm(finding.arms, point_name(Series::total, mode, finding.plan.own_cores));
}

// Only where the line fits.
std::string command_sentence(const SweepFinding& finding) {
  const CostFit& fit = finding.fits.at(Mode::per_core);
  if (!fit.holds()) return "";
  return fmt::format(
      "One command costs {}{}, as much as moving {} B.", format_seconds(fit.per_command_seconds.value),
      finding.run_facts.device.host_only ? " on the host" : "", format_figure(fit.break_even_bytes.value));
}

std::string batching_sentence(const SweepFinding& finding) {
  const SweepPlan& plan = finding.plan;
  const Arm& per_core = own_point(finding, Mode::per_core);
  const auto today =
      fmt::format("Today, {} of {} take {}{}.", counted(plan.own_cores, "piece"),
                  format_size(plan.total_bytes / plan.own_cores), format_seconds(per_core.frame_seconds()),
                  scope_text(finding.options.question));
  if (finding.batching == Batching::does_not_help) return today + " Batching would not help them.";
  if (finding.batching == Batching::helps) {
    return fmt::format("{} With {} they take {}, {} faster.", today, mode_names(finding.best_mode),
                       format_seconds(own_point(finding, finding.best_mode).frame_seconds()),
                       speedup_text(finding.gain.value));
  }
  return fmt::format("{} The host was too noisy to tell whether batching helps: try a longer --time.", today);
}

std::string meaning_of(Mode mode, bool on_card) {
  switch (mode) {
    case Mode::per_core:
      return on_card ? "a command and a doorbell for each piece" : "a copy and a wait for each piece";
    case Mode::batched:
      return on_card ? "the same commands behind one doorbell" : "a copy for each piece, and one wait";
    case Mode::gather: return on_card ? "one command for all" : "a kernel that gathers, and one copy";
    case Mode::batch_api: return "the runtime's batch call";
    case Mode::graph: return "the copies replayed as a graph";
    case Mode::gather_mapped: return "a kernel that reaches the host's memory itself";
  }
  return "";
}

void add_map(Document& body, const SweepFinding& finding) {
  const ModeMap& map = finding.map;
  std::vector<TableRow> rows{{"pieces"}};
  for (const auto bytes : map.sizes) rows[0].push_back(format_size(bytes));
  std::set<Mode> winners;
  for (const auto count : map.counts) {
    auto& row = rows.emplace_back(TableRow{format_count(count)});
    for (const auto bytes : map.sizes) {
      const auto cell = std::ranges::find_if(
          map.cells, [&](const MapCell& of) { return of.count == count && of.bytes == bytes; });
      row.push_back(cell == map.cells.end() ? "" : mode_names(cell->mode) + (cell->sure ? "" : "?"));
      if (cell != map.cells.end()) winners.insert(cell->mode);
    }
  }
  std::vector<std::string> legend{"With a ?, another way is about as fast"};
  for (const Mode mode : winners)
    legend.push_back(mode_names(mode) + " is " + meaning_of(mode, finding.run_facts.device.host_only));
  body.gap();
  body.paragraph(fmt::format(
      "The fastest way to move so many pieces of each size{}:",
      finding.run_facts.device.pins_memory && !map.arms.empty()
          ? ", with " + host_memory_names(map.arms.front().measured[axis::host_memory]) + " memory"
          : ""));
  body.table(rows, "r" + std::string(map.sizes.size(), 'l'));
  body.detail(join(legend, "; ") + ".");
}

// For 64 pieces, use gather under 28 KiB, and from there batched.
std::vector<std::string> threshold_sentences(const ModeMap& map) {
  std::vector<std::string> sentences;
  for (const auto count : map.counts) {
    std::vector<std::string> steps;
    std::string last;
    for (const auto& crossover : map.crossovers) {
      if (crossover.count != count) continue;
      steps.push_back(fmt::format("{} under {}", mode_names(crossover.below), format_size(crossover.bytes)));
      last = mode_names(crossover.above) + (crossover.tie_above ? ", which is as fast" : "");
    }
    if (!last.empty()) {
      sentences.push_back(fmt::format("For {}, use {}, and from there {}.", counted(count, "piece"),
                                      join(steps, ", "), last));
    }
  }
  return sentences;
}

void add_series(Document& body, const SweepFinding& finding, Series series, const std::string& title) {
  const SweepPlan& plan = finding.plan;
  std::vector<TableRow> rows{{"pieces"}};
  for (const auto mode : plan.modes) rows[0].push_back(mode_names(mode));
  for (const auto cores : plan.cores) {
    auto& row = rows.emplace_back(TableRow{format_count(cores)});
    for (const auto mode : plan.modes)
      row.push_back(format_seconds(find_arm(finding.arms, point_name(series, mode, cores))->time()));
  }
  body.paragraph(title + ":");
  body.table(rows, std::string(rows[0].size(), 'r'));
  body.gap();
}

void add_fits(Document& body, const SweepFinding& finding) {
  std::vector<TableRow> rows{{"mode", "per piece", "95% interval", "per byte", "break-even", "worst fit"}};
  for (const auto& [mode, fit] : finding.fits) {
    const Estimate& command = fit.per_command_seconds;
    if (!fit.holds()) {
      rows.push_back({mode_names(mode), "no line fits", "", "", "", format_percent(fit.worst_error)});
      continue;
    }
    rows.push_back({mode_names(mode), format_seconds(command.value),
                    format_seconds(command.low) + " - " + format_seconds(command.high),
                    format_figure(fit.per_byte_seconds.value * 1e12) + " ps",
                    format_figure(fit.break_even_bytes.value) + " B", format_percent(fit.worst_error)});
  }
  body.paragraph("Fitted on both series:");
  body.table(rows, "lrrrrr");
  body.gap();
}

Json fit_json(const CostFit& fit) {
  Json json{{"per_command_s", fit.per_command_seconds.value},
            {"per_command_interval_s", interval_json(fit.per_command_seconds)},
            {"per_byte_s", fit.per_byte_seconds.value},
            {"per_byte_interval_s", interval_json(fit.per_byte_seconds)},
            {"fixed_s", fit.fixed_seconds.value},
            {"break_even_shard_bytes", fit.break_even_bytes.value},
            {"break_even_interval_bytes", interval_json(fit.break_even_bytes)}};
  if (!fit.holds()) {
    for (auto& figure : json) figure = nullptr;
  }
  json["worst_fit_error"] = fit.worst_error;
  return json;
}

Json sweep_verdict(const SweepFinding& finding) {
  const bool host_only = finding.run_facts.device.host_only;
  Json verdict{{"batching_helps", finding.batching == Batching::helps},
               {"batching", batching_names(finding.batching)},
               {"cores", finding.plan.own_cores},
               {"host_only", host_only},
               {"winners", Json::array()},
               {"crossovers", Json::array()}};
  for (const auto& [count, bytes, mode, seconds, sure] : finding.map.cells) {
    verdict["winners"].push_back({{"bytes", bytes},
                                  {"count", count},
                                  {"mode", mode_names(mode)},
                                  {"time_s", seconds},
                                  {"sure", sure}});
  }
  for (const auto& [count, bytes, below, above, tie_above] : finding.map.crossovers) {
    verdict["crossovers"].push_back(
        {{"count", count}, {"bytes", bytes}, {"below", mode_names(below)}, {"above", mode_names(above)}});
  }
  verdict.update(fit_json(finding.fits.at(Mode::per_core)));
  for (const auto& [mode, fit] : finding.fits) verdict["modes"][mode_names(mode)] = fit_json(fit);
  if (finding.issue) {
    verdict["issue_s"] = finding.issue->alone_seconds;
    verdict["issue_with_waiter_s"] = finding.issue->waking_seconds;
  }
  if (const auto& seconds = finding.options.question.scenario.share.command_seconds)
    verdict["device_commands_s"] = *seconds * static_cast<double>(finding.plan.own_cores);
  return verdict;
}

void add_sweep_details(Document& details, const SweepFinding& finding) {
  const SweepPlan& plan = finding.plan;
  add_series(details, finding, Series::total, fmt::format("{} B in all", format_count(plan.total_bytes)));
  add_series(details, finding, Series::shard,
             fmt::format("{} B in each piece", format_count(plan.shard_bytes)));
  add_fits(details, finding);
  if (const auto& issue = finding.issue) {
    details.paragraph(
        fmt::format("A command's cost is issuing it and reading its record. Issuing alone takes {} with "
                    "nobody waiting, as in the "
                    "tables, and {} when it has to wake a reader that sleeps on the condition variable{}.",
                    format_seconds(issue->alone_seconds), format_seconds(issue->waking_seconds),
                    issue->on_one_cpu ? " (here on the same CPU)" : ""));
  }
  if (const auto text = share_text(finding.options.question); !text.empty()) details.paragraph(text);
  add_workload(details, finding.options.question, finding.run_facts.device);
  add_device_time(details, own_point(finding, Mode::per_core));
  add_closing(details, finding.run_facts, finding.arms);
}

}  // namespace

Answer answer_of(const SweepFinding& finding) {
  Answer answer{.headline = batching_sentence(finding),
                .json = common_json(finding.options.question, finding.run_facts, finding.arms)};
  for (std::size_t i = 0; i < finding.arms.size(); ++i) {
    const Case& measured = finding.arms[i].measured;
    answer.json["arms"][i].update(
        {{"cores", measured[axis::cores]}, {"mode", mode_names(measured[axis::mode])}});
  }
  answer.json["map"] = arms_json(finding.map.arms);
  answer.json["verdict"] = sweep_verdict(finding);
  if (const auto text = command_sentence(finding); !text.empty()) answer.conclude(text);
  add_map(answer.body, finding);

  Document ending;
  if (!finding.map.left_out.empty()) {
    std::vector<std::string> names;
    names.reserve(finding.map.left_out.size());
    for (const Mode mode : finding.map.left_out) names.push_back(mode_names(mode));
    ending.paragraph("Left out, as this device or this memory lacks them: " + join(names, ", ") + ".");
  }
  answer.body.gap();
  for (const auto& sentence : threshold_sentences(finding.map)) {
    if (lines_of(answer, ending) + 2 <= short_answer_lines) {
      answer.conclude(sentence);
    } else {
      answer.details.paragraph(sentence);
    }
  }
  answer.body.append(ending);
  add_sweep_details(answer.details, finding);
  return answer;
}

}  // namespace readbench
