#include <fmt/format.h>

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
  std::vector<std::string> hosts;
  std::vector<std::string> to_slower;
  std::vector<std::string> to_faster;
  hosts.reserve(trend.slow_hosts.size());
  for (const auto& host : trend.slow_hosts) hosts.push_back(describe(host));
  for (const auto& steps : trend.step_groups) {
    auto& lines = steps[0].slower ? to_slower : to_faster;
    lines.push_back(describe(steps));
  }
  Document page;
  page.headline(fmt::format("{}, {} to slower and {} to faster, in {} of {}.",
                            counted(hosts.size(), "slow host"), counted(to_slower.size(), "step"),
                            to_faster.size(), counted(trend.runs, "run"), counted(trend.hosts, "host")));
  const auto add_section = [&](const char* title, const std::vector<std::string>& lines, std::size_t most) {
    if (lines.empty()) return;
    page.gap();
    page.headline(title);
    for (const auto& line : std::span(lines).first(std::min(lines.size(), most))) page.paragraph(line);
    if (lines.size() > most)
      page.paragraph(fmt::format("... and {} more; --json lists them all.", lines.size() - most));
  };
  constexpr std::size_t most_findings = 200;
  constexpr std::size_t most_notes = 20;
  add_section("Slower than their peers", hosts, most_findings);
  add_section("Steps to slower", to_slower, most_findings);
  add_section("Steps to faster", to_faster, most_findings);
  add_section("Notes", trend.notes, most_notes);
  return page;
}

std::string trend_json(const Trend& trend, double threshold) {
  auto hosts = nlohmann::ordered_json::array();
  for (const auto& host : trend.slow_hosts) {
    for (const auto& [name, measurement, ratio] : host.cases) {
      hosts.push_back({{"host", host.host},
                       {"case", name},
                       {"measurement", measurement},
                       {"ratio", ratio},
                       {"cpu", host.cpu},
                       {"peers", host.peers},
                       {"differs", host.differs}});
    }
  }
  auto steps = nlohmann::ordered_json::array();
  for (const auto& group : trend.step_groups) {
    for (const auto& step : group) {
      const std::array dates{format_timestamp(step.earliest), format_timestamp(step.latest)};
      for (const auto& [name, measurement, ratio] : step.cases) {
        steps.push_back({{"host", step.host},
                         {"case", name},
                         {"measurement", measurement},
                         {"date", format_timestamp(step.date)},
                         {"date_interval", dates},
                         {"ratio", ratio},
                         {"changed", step.changed}});
      }
    }
  }
  return json_document({{"format", result_format},
                        {"command", "trend"},
                        {"threshold", threshold},
                        {"runs", trend.runs},
                        {"hosts", hosts},
                        {"steps", steps},
                        {"notes", trend.notes}});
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
  return {"trend", "Which host is slow, and when did a figure move?",
          joined({own, figure_flags(), answer_form_flags()}), run_trend};
}

}  // namespace readbench
