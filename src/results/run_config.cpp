// config_params. A key of an unexpected type counts as absent, since other tools put anything there.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "results/formats.hpp"
#include "results/json_input.hpp"

namespace readbench {
namespace {

using nlohmann::json;

TextMap as_text_map(const json& object) {
  TextMap map;
  if (!object.is_object()) return map;
  for (const auto& entry : object.items()) map.emplace(entry.key(), as_text(entry.value()));
  return map;
}

CaseFacts as_case_facts(const json& object) {
  const auto text = [&](const char* key) { return as_text(member(object, key)); };
  return {text("kernel"),  text("pages"),  text("device"), text("device_model"), text("timer"),
          text("skipped"), text("failed"), text("driver"), text("runtime")};
}

}  // namespace

void parse_config(const Input& input, std::size_t line, Run& run) {
  auto& text = run.info.config_params;
  if (text.empty()) return;
  const auto config = text.find('{') == std::string::npos ? json() : parse_json(input, line, text);
  if (config.is_object() && !json::accept(text)) text = config.dump();  // pages and exports need strict JSON
  if (!config.is_object()) {
    input.refuse(line, "config_params is not a JSON object: " + excerpt(text),
                 {"restore the cell, or empty it"});
  }
  const auto& format = member(config, "format");
  if (!format.is_number()) return;
  if (format > result_format && config.contains("version")) {
    input.refuse(
        line,
        fmt::format("the run has format {}, and this readbench reads up to {}", format.dump(), result_format),
        {"read it with a newer readbench"});
  }
  if (format != result_format) return;

  run.config = {.version = as_text(member(config, "version")),
                .commit = as_text(member(config, "commit")),
                .command = as_text(member(config, "command")),
                .tags = as_text_map(member(config, "tags")),
                .host = as_text_map(member(config, "host")),
                .complete = member(config, "complete") != false,
                .busy_host = member(config, "busy_host") == true};
  run.origin = run.config.command == "profiler" ? Origin::profiler : Origin::suite;
  for (const auto& warning : member(config, "warnings")) run.config.warnings.push_back(as_text(warning));
  if (const auto& cases = member(config, "cases"); cases.is_object()) {
    for (const auto& entry : cases.items())
      run.config.cases.emplace(entry.key(), as_case_facts(entry.value()));
  }
}

}  // namespace readbench
