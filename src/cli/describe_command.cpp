#include "cli/commands.hpp"
#include "cli/describe_output.hpp"
#include "cli/output.hpp"
#include "cli/workload_flags.hpp"

namespace readbench {
namespace {

std::optional<HostType> host_type_from(const Arguments& arguments) {
  return arguments.get("--to", [](const auto& text) { return host_type_names.parse(text); });
}

DescribeAnswer describe_profile(const Arguments& arguments) {
  DescribeAnswer answer{.lists_profile = true, .to = host_type_from(arguments)};
  answer.found = describe_outputs(profile_from(arguments, answer.warnings), workload_spec_from(arguments));
  return answer;
}

DescribeAnswer describe_one(const Arguments& arguments) {
  const auto chosen = workload_from(arguments);
  const Workload& workload = chosen.scenario.workload;
  DescribeAnswer answer{
      .source = chosen.source.phrase, .to = host_type_from(arguments), .warnings = chosen.warnings};
  if (const auto reason = why_not_converted(workload.dtype, answer.to.value_or(HostType::unchanged)))
    throw UsageError("--to: " + *reason, {"leave it out"});
  auto& description = answer.found.workloads.emplace_back(description_of(workload, chosen.assumed));
  description.op = chosen.source.op;
  description.name = chosen.source.name;
  if (chosen.preset != nullptr && chosen.preset->workload == workload)
    answer.source = description.name = chosen.preset->name;
  return answer;
}

Exit run_describe(const Arguments& arguments) {
  const AnswerForm form = answer_form(arguments);
  const bool chooses_one = arguments.has("--op") || arguments.has("--site") || arguments.has("--blocks") ||
                           arguments.has("--block-bytes");
  const auto answer =
      !chooses_one && names_profile(arguments) ? describe_profile(arguments) : describe_one(arguments);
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
