#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "base/document.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"
#include "cli/results/commands.hpp"
#include "cli/results/figure_flags.hpp"
#include "gate/trend.hpp"
#include "results/json_text.hpp"

namespace readbench {
namespace {

Document trend_document(const Trend& trend) {
  Document page;
  page.headline(headline_of(trend));
  page.paragraph(fmt::format("From {} of {}.", counted(trend.runs, "run"), counted(trend.hosts, "host")));
  const auto add_section = [&](std::string_view title, const std::vector<std::string>& lines,
                               std::size_t most) {
    if (lines.empty()) return;
    page.gap();
    page.headline(std::string(title));
    for (const auto& line : std::span(lines).first(std::min(lines.size(), most))) page.paragraph(line);
    if (lines.size() > most)
      page.paragraph(fmt::format("... and {} more; --json lists them all.", lines.size() - most));
  };
  constexpr std::size_t most_alarms = 200;
  constexpr std::size_t most_others = 20;
  constexpr auto titles =
      std::to_array<std::string_view>({"Slower than before", "Slower than their peers",
                                       "No longer measured (if that is on purpose, add --filter=-REGEX)",
                                       "Slower in the newest run alone, which counts if the next is too",
                                       "Recovered", "Faster than at first", "New"});
  std::map<Standing, std::vector<std::string>> lines;
  for (const auto& finding : trend.findings) lines[finding[0].standing].push_back(describe(finding));
  add_section("Newest runs that cannot be read", trend.damaged, most_alarms);
  for (const auto& [standing, sentences] : lines) {
    add_section(titles.at(static_cast<std::size_t>(standing)), sentences,
                fails_gate(standing) ? most_alarms : most_others);
  }
  add_section("Notes", trend.notes, most_others);
  return page;
}

Json trend_row_json(const TrendRow& row) {
  Json json{{"host", row.host}, {"case", row.name}, {"measurement", row.measurement}};
  const auto date = format_timestamp(row.date);
  if (row.standing == Standing::missing || row.standing == Standing::added) {
    json.update({{"date", date}, {"reason", or_null(row.reason)}});
    return json;
  }
  json.update({{"ratio", row.ratio}, {"old", row.before}, {"new", row.after}});
  if (row.standing == Standing::slow_host) {
    json.update({{"cpu", row.cpu}, {"peers", row.peers}, {"differs", row.facts}});
  } else {
    json.update(
        {{"date", date},
         {"date_interval", Json::array({format_timestamp(row.earliest), format_timestamp(row.latest)})},
         {"drift", row.gradual},
         {"changed", row.facts}});
  }
  return json;
}

std::string trend_json(const Trend& trend, double threshold) {
  constexpr auto lists =
      std::to_array<const char*>({"steps", "hosts", "missing", "unconfirmed", "recovered", "steps", "new"});
  Json answer{
      {"format", result_format}, {"command", "trend"}, {"threshold", threshold}, {"runs", trend.runs}};
  for (const auto* list : lists) answer[list] = Json::array();
  for (const auto& finding : trend.findings) {
    for (const auto& row : finding)
      answer[lists.at(static_cast<std::size_t>(row.standing))].push_back(trend_row_json(row));
  }
  answer.update({{"damaged", trend.damaged}, {"silent", trend.silent}, {"notes", trend.notes}});
  return json_document(answer);
}

Exit run_trend(const Arguments& arguments) {
  const auto form = answer_form(arguments);
  TrendOptions options{.figures = figure_choice(arguments)};
  options.threshold = arguments.get("--threshold", parse_percent).value_or(options.threshold);
  const auto trend = trend_of_files(arguments.all("RUN"), options);
  switch (form) {
    case AnswerForm::text: print_result(trend_document(trend).text()); break;
    case AnswerForm::markdown: print_result(trend_document(trend).markdown()); break;
    case AnswerForm::json: print_result(trend_json(trend, options.threshold)); break;
  }
  return trend.failed() ? Exit::regression : Exit::done;
}

}  // namespace

Command trend_command() {
  const Flags own{{.name = "RUN",
                   .value = "RUN",
                   .help = "A run, or a folder that is searched for runs to any depth",
                   .repeatable = true,
                   .required = true}};
  return {"trend", "Is anything slower now than it was, and since when?",
          joined({own, figure_flags(), answer_form_flags()}), run_trend};
}

}  // namespace readbench
