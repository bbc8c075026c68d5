#include "results/upstream_export.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/csv_writer.hpp"
#include "results/input.hpp"
#include "results/json_text.hpp"
#include "results/spelling.hpp"

namespace readbench {
namespace {

enum class FieldType { text, whole, object };

struct Field {
  std::string_view name;
  std::string value;  // empty if absent
  FieldType type = FieldType::text;
};

std::string lookup(const TextMap& map, std::string_view key, const std::string& otherwise = "") {
  const auto found = map.find(key);
  return found == map.end() || found->second.empty() ? otherwise : found->second;
}

std::string runner_name(const Run& run, const TextMap& variables) {
  return lookup(variables, "RUNNER_NAME", host_name(run));
}

std::vector<Field> environment_fields(const Run& run, const TextMap& variables) {
  const auto repository = lookup(variables, "GITHUB_REPOSITORY");
  const auto pipeline = lookup(variables, "GITHUB_RUN_ID");
  const auto server = lookup(variables, "GITHUB_SERVER_URL", "https://github.com");
  const auto card = lookup(variables, "ARCH_NAME");
  return {{"git_repo_name", repository},
          {"git_commit_hash", lookup(variables, "GITHUB_SHA")},
          {"git_commit_ts"},
          {"git_branch_name", lookup(variables, "GITHUB_REF_NAME")},
          {"github_pipeline_id", pipeline, FieldType::whole},
          {"github_pipeline_link", repository.empty() || pipeline.empty()
                                       ? ""
                                       : fmt::format("{}/{}/actions/runs/{}", server, repository, pipeline)},
          {"github_job_id"},
          {"user_name", lookup(variables, "GITHUB_TRIGGERING_ACTOR")},
          {"docker_image"},
          {"device_hostname", runner_name(run, variables)},
          {"device_ip"},
          {"device_info", R"({"card_type": )" + json_line(or_null(card)) + "}", FieldType::object}};
}

std::vector<Field> run_fields(const Run& run) {
  const auto other = [&](std::string_view name, FieldType type) {
    return Field{name, lookup(run.other_columns, name), type};
  };
  return {{"run_start_ts", format_timestamp(run.info.start)},
          {"run_end_ts", format_timestamp(run.info.end)},
          {"run_type", run.info.run_type},
          {"ml_model_name", run.info.model},
          other("ml_model_type", FieldType::text),
          other("num_layers", FieldType::whole),
          other("batch_size", FieldType::whole),
          {"config_params", run.info.config_params, FieldType::object},
          {"precision", run.info.precision},
          other("dataset_name", FieldType::text),
          other("profiler_name", FieldType::text),
          other("input_sequence_length", FieldType::whole),
          other("output_sequence_length", FieldType::whole),
          other("image_dimension", FieldType::text)};
}

nlohmann::ordered_json json_value(const Field& field) {
  if (field.value.empty() || field.type == FieldType::text) return or_null(field.value);
  if (field.type == FieldType::object) return nlohmann::json::parse(field.value);
  const auto number = read_number(field.value, '.');
  if (!number)
    throw UsageError(fmt::format("{} {} is not a number", field.name, excerpt(field.value)),
                     {field.name == "github_pipeline_id" ? "correct or unset GITHUB_RUN_ID"
                                                         : "correct or empty that cell of the run file"});
  return nlohmann::json::parse(csv_number(*number));
}

void append_measurements(const Run& run, std::size_t index, nlohmann::ordered_json& list) {
  const auto& record = run.records[index];
  for (std::size_t i = 0; i < record.measurements.size(); ++i) {
    const auto& [name, value, target] = record.measurements[i];
    const auto known = run.extras.find({index, i});
    const auto [warm_up, power, temperature] =
        known == run.extras.end() ? RowExtras{record.warm_up_iterations} : known->second;
    list.push_back({{"step_start_ts", format_timestamp(record.start)},
                    {"step_end_ts", format_timestamp(record.end)},
                    {"iteration", record.iteration},
                    {"step_name", record.step},
                    {"step_warm_up_num_iterations", warm_up ? nlohmann::ordered_json(*warm_up) : nullptr},
                    {"name", name},
                    {"value", value},
                    {"target", or_null(target)},
                    {"device_power", or_null(power)},
                    {"device_temperature", or_null(temperature)}});
  }
}

}  // namespace

std::string environment_csv(const Run& run, const TextMap& variables) {
  std::vector<std::string> names;
  std::vector<std::string> cells;
  for (const auto& field : environment_fields(run, variables)) {
    names.emplace_back(field.name);
    cells.push_back(csv_text(field.value));
  }
  return csv_line(names) + csv_line(cells);
}

std::string complete_run_json(const Run& run, const TextMap& variables) {
  if (!run.date_problem.empty())
    throw UsageError(run.date_problem, {"the export needs dates such as 2024-07-12T05:01:45+0000"});
  if (runner_name(run, variables).empty()) {
    throw UsageError("the run does not name its host, and device_hostname is required",
                     {"set RUNNER_NAME to the host that measured it"});
  }
  nlohmann::ordered_json file;
  for (const auto& fields : {run_fields(run), environment_fields(run, variables)}) {
    for (const auto& field : fields) file[std::string(field.name)] = json_value(field);
  }
  auto& list = file["measurements"] = nlohmann::ordered_json::array();
  for (std::size_t index = 0; index < run.records.size(); ++index) append_measurements(run, index, list);
  return json_document(file);
}

}  // namespace readbench
