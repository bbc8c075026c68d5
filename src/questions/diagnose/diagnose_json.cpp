// What `diagnose` says to scripts and to a report.
#include <algorithm>

#include "questions/diagnose/diagnose.hpp"
#include "scenario/method_spec.hpp"

namespace readbench {
namespace {

Json account_of(const DiagnoseFinding& finding, const Arm& arm, const Scenario& scenario,
                const std::string& about) {
  return {{"name", arm.name()},
          {"overall_speedup", arm.overall->value},
          {"frame_s", finding.frame_seconds(arm)},
          {"frames_per_second", 1 / finding.frame_seconds(arm)},
          {"flags", flags_of(scenario)},
          {"about", about}};
}

// What the answer's JSON and a report both say of each arm.
Json arm_accounts(const DiagnoseFinding& finding) {
  const Scenario& today = finding.options.question.scenario;
  const auto& arms = finding.arms;
  Json accounts = Json::array();
  accounts.push_back(account_of(finding, arms[0], today, "As you do it today"));
  accounts.push_back(account_of(finding, arms[1], today, "The baseline again, which shows the noise"));
  for (const auto& [planned, overall] : finding.verdict.gains) {
    const auto& [cause, about, how] = planned.advice;
    accounts.emplace_back(account_of(finding, arms[accounts.size()], planned.after, about))
        .update({{"cause", cause_names(cause)}, {"how", how}});
  }
  std::vector<std::string> names;
  std::vector<std::string> hows;
  for (const auto& planned : finding.together) {
    names.push_back(planned.name());
    hows.push_back(planned.advice.how);
  }
  const Scenario& last = finding.together.empty() ? today : finding.together.back().after;
  accounts.emplace_back(account_of(finding, arms.back(), last, "The fixes together"))
      .update({{"fixes", names}, {"how", hows.empty() ? "No fix helps." : join(hows, "\n")}});
  return accounts;
}

Json verdict_json(const DiagnoseFinding& finding) {
  const Verdict& verdict = finding.verdict;
  Json json{
      {"bottleneck", cause_names(verdict.bottleneck)},
      {"fix", verdict.fix ? Json(verdict.fix->planned.name()) : Json()},
      {"overall_speedup", verdict.fix ? Json(verdict.fix->overall.value) : Json()},
      {"runner_up", verdict.runner_up ? Json(cause_names(verdict.runner_up->planned.advice.cause)) : Json()},
      {"too_noisy", verdict.too_noisy},
      {"second_fix", finding.second ? Json(finding.second->name()) : Json()},
      {"meets_target", finding.meets_target},
      {"host_only", finding.run_facts.device.host_only}};
  if (finding.link_rate_needed) json["link_gbps_needed"] = *finding.link_rate_needed / 1e9;
  if (const auto& site = finding.options.site) {
    const auto json_of = [](const inspect::Forecast& forecast) {
      return Json{
          {"before_s", forecast.before_s}, {"after_s", forecast.after_s}, {"of_step", forecast.of_step}};
    };
    json["trace"] = {{"cause", cause_names(site->cause)},
                     {"with_fix", finding.forecast ? json_of(*finding.forecast) : Json()},
                     {"without_wait", json_of(site->without_wait)}};
  }
  if (finding.observed_seconds) {
    json["explained_by"] = Json::array();
    for (const auto& part : finding.explained_by) json["explained_by"].push_back(part.name);
    json["unexplained_s"] = verdict.rest_seconds;
  }
  return json;
}

}  // namespace

void add_json(Answer& answer, const DiagnoseFinding& finding) {
  Json& json = answer.json = common_json(finding.options.question, finding.run_facts, finding.arms);
  answer.legend = arm_accounts(finding);
  for (std::size_t i = 0; i < finding.arms.size(); ++i) json["arms"][i].update(answer.legend[i]);
  if (finding.observed_seconds) json["given"]["observed_s"] = *finding.observed_seconds;
  if (finding.options.target_fps) json["given"]["target_fps"] = *finding.options.target_fps;
  json["verdict"] = verdict_json(finding);
}

}  // namespace readbench
