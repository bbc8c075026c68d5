// What `diagnose` prints below its opening.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/units.hpp"
#include "questions/diagnose/diagnose.hpp"
#include "scenario/method_spec.hpp"

namespace readbench {
namespace {

// Where the frame's time goes, and how much of each part the advised fix saves.
void add_chart(Document& body, const DiagnoseFinding& finding) {
  constexpr double least_part = 0.03;
  constexpr std::size_t most_parts = 5;
  constexpr std::size_t width = 44;
  const double frame = finding.frame_seconds(finding.arms.front());
  const DeviceShare& share = finding.options.question.scenario.share;
  auto today = frame_parts(finding.arms.front(), share);
  auto after = frame_parts(finding.advised(), share);
  for (auto* parts : {&today, &after})
    parts->push_back({"rest", "the rest of your time", finding.verdict.rest_seconds});

  std::vector<double> sizes;
  sizes.reserve(today.size());
  for (std::size_t i = 0; i < today.size(); ++i)
    sizes.push_back(std::max(today[i].seconds, after[i].seconds));
  auto ranked = sizes;
  std::ranges::sort(ranked, std::greater());
  const double least = std::max(least_part * frame, ranked[most_parts - 1]);

  const auto& fix = finding.verdict.fix;
  std::vector<TableRow> rows{
      fix ? TableRow{"", "today", "after", "# is what " + fix->planned.name() + " saves"} : TableRow{}};
  const auto shown = [&](double seconds) { return seconds < frame * 1e-4 ? "0" : format_seconds(seconds); };
  for (std::size_t i = 0; i < today.size(); ++i) {
    if (sizes[i] < least) continue;
    const auto length = [&](double seconds) {
      return static_cast<std::size_t>(std::lround(seconds / frame * width));
    };
    const std::size_t kept = length(std::min(today[i].seconds, after[i].seconds));
    rows.push_back({today[i].words, shown(today[i].seconds), fix ? shown(after[i].seconds) : "",
                    std::string(kept, '=') + std::string(length(today[i].seconds) - kept, '#')});
  }
  body.table(rows, "lrrl");
}

// The fixes that help, the best first.
std::vector<TableRow> fix_rows(const DiagnoseFinding& finding) {
  auto gains = finding.verdict.gains;
  std::erase_if(gains, [](const Gain& gain) { return !helps(gain.overall); });
  std::ranges::stable_sort(gains, std::greater(), [](const Gain& gain) { return gain.overall.value; });
  const auto& target = finding.options.target_fps;
  std::vector<TableRow> rows{{"fix", "frame", "gain", ""}};
  for (const auto& [planned, overall] : gains) {
    const double frame = finding.frame_seconds(*find_arm(finding.arms, planned.fix->name));
    rows.push_back({planned.name(), format_seconds(frame), speedup_text(overall.value),
                    planned.advice.about + (target && 1 / frame >= *target
                                                ? fmt::format("; meets {} frames/s", format_figure(*target))
                                                : "")});
  }
  return rows;
}

void add_all_arms(Document& details, const DiagnoseFinding& finding) {
  std::vector<TableRow> rows{
      {"", "host", "link", "frame", "gain", "95% interval", "frames/s", "page faults"}};
  for (const auto& arm : finding.arms) {
    const bool first = &arm == &finding.arms.front();
    rows.push_back({arm.name(), format_seconds(arm.time()),
                    arm.device_seconds() > 0 ? format_seconds(arm.device_seconds()) : "",
                    format_seconds(finding.frame_seconds(arm)), first ? "" : speedup_text(arm.overall->value),
                    first ? "" : interval_text(*arm.overall), format_figure(1 / finding.frame_seconds(arm)),
                    format_count(arm.count("page_faults"))});
  }
  details.table(rows, "lrrrrrrr");
  details.detail(std::string(
      trim("control is the baseline again, which shows the noise. Gains overlap, and do not add up. " +
           share_text(finding.options.question))));
}

void add_details(Document& details, const DiagnoseFinding& finding) {
  const Workload& workload = finding.options.question.scenario.workload;
  details.paragraph(fmt::format("{} B are moved, and {} B are useful.",
                                format_count(workload.total_moved_bytes()),
                                format_count(workload.total_useful_bytes())));
  add_all_arms(details, finding);
  details.gap();
  for (const auto& [planned, overall] : finding.verdict.gains) {
    details.paragraph(planned.name() + ": " + planned.advice.how);
    details.detail("After it: readbench diagnose " + flags_of(planned.after));
  }
  details.gap();
  add_device_time(details, finding.arms.front());
  add_closing(details, finding.run_facts, finding.arms);
}

}  // namespace

Answer answer_of(const DiagnoseFinding& finding) {
  Answer answer;
  add_opening(answer, finding);
  Document& body = answer.body;
  const bool has_figures = !finding.verdict.round_trip;
  if (has_figures) {
    body.gap();
    add_chart(body, finding);
  }

  Document ending;
  ending.gap();
  if (has_figures && !finding.need_device.empty())
    ending.paragraph("With the GPU, these would be measured too: " + join(finding.need_device, ", ") + ".");
  add_workload(ending, finding.options.question, finding.run_facts.device);

  // The table takes the lines that are left, after a gap.
  auto rows = fix_rows(finding);
  const std::size_t taken = lines_of(answer, ending) + 1;
  rows.resize(std::min(rows.size(), short_answer_lines - std::min(taken, short_answer_lines)));
  if (has_figures && rows.size() > 1) {
    body.gap();
    body.table(rows, "lrrl");
  }
  body.append(ending);
  add_details(answer.details, finding);
  add_json(answer, finding);
  return answer;
}

}  // namespace readbench
