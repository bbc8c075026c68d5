#include "cli/commands.hpp"
#include "cli/describe_output.hpp"
#include "cli/output.hpp"
#include "cli/workload_flags.hpp"

namespace readbench {
namespace {

std::optional<HostType> host_type_from(const Arguments& arguments) {
  return arguments.get("--to", [](const auto& text) { return host_type_names.parse(text); });
}

DescribeAnswer describe_one(const Arguments& arguments) {
  const auto chosen = workload_from(arguments);
  const Workload& workload = chosen.scenario.workload;
  DescribeAnswer answer{
      .source = chosen.source.phrase, .to = host_type_from(arguments), .warnings = chosen.warnings};
  if (const auto reason = why_not_converted(workload.dtype, answer.to.value_or(HostType::unchanged)))
    throw UsageError("--to: " + *reason, {"leave it out"});
  auto& description = answer.found.workloads.emplace_back(description_of(workload, chosen.assumed));
  description.name = chosen.source.name;
  if (chosen.preset != nullptr && chosen.preset->workload == workload)
    answer.source = description.name = chosen.preset->name;
  return answer;
}

DescribeAnswer describe_profile(const Arguments& arguments) {
  const auto ops = chosen_ops(arguments);
  // One chosen output is described in full, with the warnings that a question would give.
  if (arguments.has("--op") && ops.front().outputs.size() == 1) {
    auto answer = describe_one(arguments);
    answer.found.workloads.front().op = ops.front().number;
    answer.found.workloads.front().output = ops.front().outputs.front().number;
    return answer;
  }
  return {.found = describe_outputs(ops), .lists_profile = true, .to = host_type_from(arguments)};
}

Exit run_describe(const Arguments& arguments) {
  const AnswerForm form = answer_form(arguments);
  const auto answer = names_profile(arguments) ? describe_profile(arguments) : describe_one(arguments);
  for (const auto& warning : answer.warnings) log_warning(warning);
  if (form == AnswerForm::json) {
    print_result(describe_json(answer));
  } else {
    const Document document = describe_document(answer);
    print_result(form == AnswerForm::markdown ? document.markdown() : document.text());
  }
  return Exit::done;
}

}  // namespace

Command describe_command() {
  const Flags to{
      {"--to", "TYPE", "The type needed on the host, which the printed flags pass on", {"f32", "bf16"}}};
  return {"describe", "What would this readback move? Lists a profile's outputs by waste.",
          joined({workload_flags(), to, answer_form_flags()}), run_describe};
}

}  // namespace readbench
