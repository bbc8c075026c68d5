// tt-metal's goldens: for each environment, one accepted value of each metric of each case.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "results/formats.hpp"
#include "results/json_input.hpp"
#include "results/spelling.hpp"

namespace readbench {
namespace {

void add_golden_value(const Input& input, const std::string& name, const nlohmann::json& metric, double value,
                      StepRows& record, Run& run) {
  const auto better = lower(as_text(member(metric, "better")));
  const auto aggregate = lower(as_text(member(metric, "aggregate")));
  if ((better != "lower" && better != "higher") ||
      (aggregate != "min" && aggregate != "max" && aggregate != "median" && aggregate != "mean")) {
    input.refuse(
        0, "the golden does not say how to judge the metric " + excerpt(name),
        {R"(under "metrics", give it "better": lower or higher, and "aggregate": min, median or max)"});
  }
  run.metrics[name] = better == "lower" ? Better::lower : Better::higher;
  record.measurements.push_back({name, value});
  auto& known = run.aggregates[{record.step, name}];
  if (aggregate == "min") known = {.held = Aggregate::min, .min = value};
  if (aggregate == "max") known = {.held = Aggregate::max, .max = value};
}

Run golden_environment(const Input& input, const nlohmann::json& tree, const std::string& name, Run run) {
  const auto& environment = tree["environments"][name];
  const auto& provenance = member(environment, "provenance");
  run.environment = name;
  run.info.start = run.info.end = read_timestamp(as_text(member(provenance, "date"))).value_or(Timestamp{});
  run.config.commit = as_text(member(provenance, "commit"));
  for (const auto& fact : member(environment, "context").items())
    run.config.host[fact.key()] = as_text(fact.value());
  const auto& metrics = member(environment.contains("metrics") ? environment : tree, "metrics");
  const auto& cases = member(environment, "cases");
  if (!cases.is_object())
    input.refuse(0, "the environment " + excerpt(name) + " has no \"cases\"", {"restore it, or remove it"});
  for (const auto& entry : cases.items()) {
    StepRows record{entry.key(), 0, run.info.start, run.info.start};
    if (!entry.value().is_object() || entry.value().empty()) {
      run.unusable.push_back({0, record.step, "", "the case names no metric"});
      continue;
    }
    for (const auto& [metric, value] : entry.value().get_ref<const nlohmann::json::object_t&>()) {
      if (const auto number = read_number(as_text(value), '.')) {
        add_golden_value(input, metric, member(metrics, metric.c_str()), *number, record, run);
      } else {
        run.unusable.push_back({0, record.step, metric, "the value is not a finite number"});
      }
    }
    if (!record.measurements.empty()) run.records.push_back(std::move(record));
  }
  return run;
}

}  // namespace

void parse_golden_json(const Input& input, const nlohmann::json& tree, Run& run) {
  if (member(tree, "schema_version") != 1) {
    input.refuse(0, "the golden's schema_version is not 1, which this readbench reads",
                 {"read it with a newer readbench"});
  }
  run.origin = Origin::google_benchmark;
  run.info.model = as_text(member(tree, "suite"));
  std::vector<Run> environments;
  for (const auto& entry : tree["environments"].items())
    environments.push_back(golden_environment(input, tree, entry.key(), run));
  if (environments.size() == 1) {
    run = std::move(environments[0]);
    return;
  }
  for (const auto& one : environments) {
    const auto named = [&](const std::string& step) { return one.environment + ": " + step; };
    for (const auto& record : one.records) run.records.emplace_back(record).step = named(record.step);
    for (const auto& row : one.unusable) run.unusable.emplace_back(row).step = named(row.step);
    for (const auto& [key, known] : one.aggregates) run.aggregates[{named(key.first), key.second}] = known;
    run.metrics.insert(one.metrics.begin(), one.metrics.end());
    run.info.start = run.info.end = std::max(run.info.start, one.info.start);
  }
  run.environments = std::move(environments);
}

namespace {

// tt-metal's benchmarks record such a fact for the whole run, or as a counter of each case.
std::optional<std::string> context_of(const Run& run, const std::string& key) {
  for (const auto& name : {"perf.context." + key, key}) {
    if (const auto fact = run.config.host.find(name); fact != run.config.host.end()) return fact->second;
  }
  const auto counter = run.records.empty() ? std::nullopt : run.records[0].find("ctx_" + key);
  return counter ? std::optional(fmt::to_string(*counter)) : std::nullopt;
}

struct ContextMatch {
  std::size_t agreeing = 0;
  std::vector<std::string> differing;
};

ContextMatch match_of(const Run& environment, const Run& other) {
  ContextMatch match;
  for (const auto& [key, value] : environment.config.host) {
    const auto theirs = context_of(other, key);
    if (theirs == value) ++match.agreeing;
    if (theirs && theirs != value)
      match.differing.push_back(fmt::format("{} {} against {}", key, value, *theirs));
  }
  return match;
}

}  // namespace

Run golden_for(Run golden, const Run& other, const std::string& wanted) {
  if (golden.environments.empty() && golden.environment.empty()) return golden;
  if (wanted.empty() && !golden.environments.empty() && !other.environments.empty()) return golden;
  const auto all = golden.environments.empty() ? std::vector{golden} : std::move(golden.environments);
  std::vector<std::string> names;
  std::vector<const Run*> named;
  std::vector<const Run*> fitting;
  for (const auto& one : all) {
    names.push_back(one.environment);
    // tt-metal keeps a run under the name of its environment.
    const bool is_its_own = one.environment == other.environment ||
                            std::count(other.path.begin(), other.path.end(), one.environment) > 0;
    if (wanted.empty() ? is_its_own || all.size() == 1 : one.environment == wanted) named.push_back(&one);
    const auto match = match_of(one, other);
    if (wanted.empty() && match.agreeing > 0 && match.differing.empty()) fitting.push_back(&one);
  }
  const auto& found = named.empty() ? fitting : named;
  if (found.size() != 1) {
    Input{golden.path.string()}.refuse(
        0,
        wanted.empty() ? fmt::format("the golden has {}, and {} does not show which is meant",
                                     counted(all.size(), "environment"), other.path.string())
                       : "the golden has no environment named " + excerpt(wanted),
        {"choose one with --environment: " + printable(join(names, ", "))});
  }
  auto chosen = *found[0];
  const auto differing = match_of(chosen, other).differing;
  chosen.notes.push_back(
      fmt::format("{}: the environment is {}{}.{}", golden.path.string(), chosen.environment,
                  all.size() > 1 ? ", of " + join(names, ", ") : "",
                  differing.empty() ? "" : " It differs in " + join(differing, ", ") + "."));
  return chosen;
}

}  // namespace readbench
