// What `diagnose` prints below its headline, and its JSON.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "questions/diagnose/diagnose.hpp"

namespace readbench {
namespace {

const Gain* gain_of_arm(const Verdict& verdict, const Arm& arm) {
  const auto found =
      std::ranges::find(verdict.gains, arm.name(), [](const Gain& gain) { return gain.planned.fix->name; });
  return found == verdict.gains.end() ? nullptr : &*found;
}

const Gain* allocator_gain_of_arm(const DiagnoseFinding& finding, const Arm& arm) {
  return finding.allocator_recycles ? gain_of_arm(*finding.with_allocator, arm) : nullptr;
}

std::string company_text(const Verdict& verdict) {
  std::vector<std::string> names;
  for (const auto& gain : verdict.gains) {
    if (gain.planned.gain_in_company) names.emplace_back(gain.planned.fix->name);
  }
  return names.empty() ? "the baseline again" : join(names, " + ");
}

void add_baseline(Document& body, const DiagnoseFinding& finding) {
  const Arm& baseline = finding.arms.front();
  const Case& measured = baseline.measured;
  const bool copies = baseline.facts.contains("kernel");
  body.paragraph(
      fmt::format("Baseline: {}, {}, {}; {}, {} destination{}", format_seconds(baseline.time()),
                  format_rate(baseline.rate()), counted(baseline.count("page_faults"), "page fault"),
                  copies ? baseline.fact("kernel") : host_memory_names(measured[axis::host_memory]),
                  dest_names(measured[axis::dest]),
                  finding.options.subject.assumes_dest() ? " (assumed; see --dest)" : ""));
  std::vector<TableRow> rows{{}};
  for (const auto& [name, seconds] : finding.stages) {
    const double part = seconds / baseline.time();
    auto bar = format_bar(part, 50);
    if (name == "strip" && baseline.facts.contains("strip"))
      bar += measured[axis::strip] == StripPass::plain ? " (a plain loop)" : " (readbench::strip)";
    if (part > 0) rows.push_back({name, format_seconds(seconds), percent_text(part), bar});
  }
  body.table(rows, "lrrl");
}

std::string table_notes(const DiagnoseFinding& finding, bool any_capped) {
  std::vector<std::string> notes{
      fmt::format("Gains overlap, and do not add up. all is {}.", company_text(finding.verdict))};
  if (const auto& target = finding.options.target_fps) {
    notes.push_back(fmt::format("{} the target of {} frames/s.",
                                finding.meets_target.empty() ? "No arm meets" : "* meets",
                                format_figure(*target)));
  }
  if (any_capped) notes.emplace_back("^ waits for the device.");
  notes.push_back(share_text(finding.options.subject, finding.run_facts));
  return std::string(trim(join(notes, " ")));
}

void add_arms(Document& body, const DiagnoseFinding& finding) {
  const auto is_capped = [](const Arm& arm) { return arm.device_seconds() > arm.time(); };
  const bool any_capped = std::ranges::any_of(finding.arms, is_capped);
  const bool shows_overall = any_capped || finding.verdict.rest_seconds > 0;
  const bool shows_allocator = finding.allocator_recycles == true;
  std::vector<TableRow> rows;
  const auto add_row = [&](TableRow row) {
    if (!shows_allocator) row.erase(row.begin() + 5);
    if (!shows_overall) row.erase(row.begin() + 3);
    rows.push_back(std::move(row));
  };
  add_row({"arm", "time", "speedup", "overall", "95% interval", "if recycled", "frames/s", ""});
  for (const auto& arm : finding.arms) {
    const bool first = &arm == &finding.arms.front();
    const Gain* recycled = allocator_gain_of_arm(finding, arm);
    const bool meets = std::ranges::count(finding.meets_target, arm.name()) != 0;
    add_row({arm.name(), format_seconds(arm.time()), first ? "" : speedup_text(arm.speedup.value),
             first ? "" : speedup_text(arm.overall->value), first ? "" : interval_text(*arm.overall),
             recycled != nullptr ? speedup_text(recycled->overall.value) : "",
             format_figure(finding.frames_per_second(arm)),
             std::string(meets ? "*" : "") + (is_capped(arm) ? "^" : "")});
  }
  body.table(rows, "l" + std::string(rows.front().size() - 2, 'r') + "l");
  body.detail(table_notes(finding, any_capped));
}

std::vector<std::string> stage_names_of(const std::vector<StageTime>& stages) {
  std::vector<std::string> names;
  names.reserve(stages.size());
  for (const auto& stage : stages) names.push_back(stage.name);
  return names;
}

// One statement on how the user's figure stands to the baseline's frame.
std::string observed_sentence(const DiagnoseFinding& finding) {
  const double observed = *finding.observed_seconds;
  const double frame = finding.verdict.frame_seconds;
  const auto yours = fmt::format("Your {} ({})", format_seconds(observed),
                                 format_rate(finding.arms.front().record.at("moved_bytes") / observed));
  if (mismatch(frame, observed) <= reproduces_within)
    return fmt::format("{} is within 25% of the baseline's {}.", yours, format_seconds(frame));
  if (observed > frame) {
    return fmt::format("{} is the baseline's {} and {} that is unexplained, which no fix shortens.", yours,
                       format_seconds(frame), format_seconds(finding.verdict.rest_seconds));
  }
  std::string likeness = "your program does less than this model";
  if (finding.with_allocator &&
      mismatch(finding.with_allocator->frame_seconds, observed) <= reproduces_within) {
    likeness = "it matches the real allocator's " + format_seconds(finding.with_allocator->frame_seconds);
  } else if (!finding.explained_by.empty()) {
    likeness = join(stage_names_of(finding.explained_by), " + ") + " alone could account for it";
  }
  return fmt::format("{} is under the baseline's {}: {}.", yours, format_seconds(frame), likeness);
}

Json verdict_json(const Verdict& verdict) {
  return {
      {"bottleneck", cause_names(verdict.bottleneck)},
      {"fix", verdict.fix ? Json(verdict.fix->planned.fix->name) : Json()},
      {"overall_speedup", verdict.fix ? Json(verdict.fix->overall.value) : Json()},
      {"runner_up", verdict.runner_up ? Json(cause_names(verdict.runner_up->planned.remedy.cause)) : Json()},
      {"too_noisy", verdict.too_noisy}};
}

// What the answer's JSON and a report both say of an arm.
Json arm_account(const DiagnoseFinding& finding, const Arm& arm) {
  Json json{{"name", arm.name()},
            {"overall_speedup", arm.overall->value},
            {"frames_per_second", finding.frames_per_second(arm)}};
  if (const Gain* gain = gain_of_arm(finding.verdict, arm)) {
    const auto& [cause, advice, how] = gain->planned.remedy;
    json.update({{"about", advice}, {"cause", cause_names(cause)}, {"how", how}});
  } else if (&arm == &finding.arms.back()) {
    json.update({{"about", "The fixes together"},
                 {"how", "Make these fixes: " + company_text(finding.verdict) + "."}});
  } else if (arm.name() == allocator_arm) {
    json["about"] = "The baseline with the real allocator, in place of new pages each frame";
  } else {
    json["about"] =
        arm.name() == "control" ? "The baseline again, which shows the noise" : "As you do it today";
  }
  if (const Gain* recycled = allocator_gain_of_arm(finding, arm))
    json["allocator_speedup"] = recycled->overall.value;
  return json;
}

void add_json(Answer& answer, const DiagnoseFinding& finding) {
  Json& json = answer.json = common_json(finding.options.subject, finding.run_facts, finding.arms);
  for (std::size_t i = 0; i < finding.arms.size(); ++i)
    json["arms"][i].update(answer.legend.emplace_back(arm_account(finding, finding.arms[i])));
  if (finding.observed_seconds) json["given"]["observed_s"] = *finding.observed_seconds;
  if (finding.options.target_fps) json["given"]["target_fps"] = *finding.options.target_fps;

  Json& verdict = json["verdict"] = verdict_json(finding.verdict);
  verdict["second_fix"] = finding.second ? Json(finding.second->planned.fix->name) : Json();
  verdict["meets_target"] = finding.meets_target;
  verdict["host_only"] = finding.run_facts.device.host_only;
  if (finding.link_rate_needed) verdict["link_gbps_needed"] = *finding.link_rate_needed / 1e9;
  if (finding.allocator_recycles) verdict["allocator_recycles"] = *finding.allocator_recycles;
  if (finding.gain_with_plain_strip) verdict["speedup_with_plain_strip"] = *finding.gain_with_plain_strip;
  if (finding.with_allocator) verdict["with_allocator"] = verdict_json(*finding.with_allocator);
  if (finding.observed_seconds) {
    verdict["explained_by"] = stage_names_of(finding.explained_by);
    verdict["unexplained_s"] = finding.verdict.rest_seconds;
  }
}

}  // namespace

Answer answer_of(const DiagnoseFinding& finding) {
  Answer answer{.headline = headline_of(finding)};
  Document& body = answer.body;
  if (const auto& fix = finding.verdict.fix) {
    std::string lines;
    for (const auto& line : split(fix->planned.remedy.how, '\n'))
      lines += "  " + wrap(line, "  ", screen_width - 2) + "\n";
    body.figure(lines);
  }
  body.gap();
  add_workload(body, finding.options.subject, finding.run_facts.device);
  add_baseline(body, finding);
  body.gap();
  add_arms(body, finding);
  body.gap();
  add_device_time(body, finding.arms.front());
  if (finding.observed_seconds) answer.conclude(observed_sentence(finding));
  add_closing(body, finding.run_facts, finding.arms);
  add_json(answer, finding);
  return answer;
}

}  // namespace readbench
