// The four questions' flags, and the printing of their answers.
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/measuring_run.hpp"
#include "cli/output.hpp"
#include "cli/question_options.hpp"
#include "cli/results/report_command.hpp"
#include "questions/ceiling/ceiling.hpp"
#include "questions/diagnose/diagnose.hpp"
#include "questions/padding/padding.hpp"
#include "questions/sweep/sweep.hpp"

namespace readbench {
namespace {

// With several devices, the keys are the first one's, and `devices` holds every answer.
void save_and_print(const std::vector<Answer>& answers, const Arguments& arguments,
                    const std::string& command, MeasuringRun& measuring) {
  RunLog& log = measuring.log();
  const Json files = log.paths();
  Json json{{"format", result_format}, {"command", command}, {"files", files}};
  Json in_full = Json::array();
  Json in_brief = Json::array();
  Document document;
  for (const auto& answer : answers) {
    in_full.emplace_back(answer.json)["summary"] = answer.headline;
    in_brief.push_back({{"device", answer.json.at("device")},
                        {"summary", answer.headline},
                        {"verdict", answer.json.at("verdict")}});
    if (&answer != &answers.front()) document.gap();
    document.headline(answer.headline);
    document.append(answer.body);
  }
  json.update(in_full.front());
  for (const char* key : {"summary", "verdict", "workload", "given"}) log.set(key, json[key]);
  log.set("findings", answers.front().findings);
  log.set("arms", answers.front().legend);
  if (answers.size() > 1) {
    json["devices"] = in_full;
    log.set("devices", in_brief);
  }
  json["warnings"] = measuring.context().warnings();

  measuring.finish([&] {
    switch (answer_form(arguments)) {
      case AnswerForm::json: print_result(to_text(json, 2) + "\n"); break;
      case AnswerForm::text:
        print_result(document.text() + "Results: " + files["measurement"].get<std::string>() + "\n");
        break;
      case AnswerForm::markdown:
        // A pull request's readers never see stderr.
        for (const auto& warning : measuring.context().warnings())
          document.paragraph("Warning: " + warning + ".");
        print_result(document.markdown());
    }
    if (const auto html = arguments.text("--html")) write_report({files["run"].get<std::string>()}, *html);
  });
}

template <class Options>
Exit put_question(const Arguments& typed, const std::string& command,
                  Options (*options_from)(const QuestionInput&)) {
  static_cast<void>(answer_form(typed));
  const QuestionInput input = question_input(typed, command);
  Options options = options_from(input);
  options.seconds = typed.get("--time", parse_seconds).value_or(options.seconds);
  return with_measuring_run(input.arguments, command, options.subject.preset, [&](MeasuringRun& measuring) {
    RunContext& context = measuring.context();
    const auto devices = devices_named(typed.text("--device").value_or("soft"), context.ranks());
    for (const auto& warning : warnings_for(input, command, context.device_info(devices.front())))
      context.warn(warning);
    for (const auto& note : notes_for(typed, command)) context.note(note);
    RunLog& log = measuring.log();
    if (const auto html = typed.text("--html"); html && context.ranks().leads()) require_report(*html);
    std::vector<Answer> answers;
    for (const auto& device : devices) {
      options.subject.choices = options.subject.choices.with(axis::device, device);
      const auto finding = ask(options, context, log);
      if (const auto note = overrun_note(finding.run_facts)) context.note(*note);
      answers.push_back(answer_of(finding));
    }
    if (context.ranks().leads()) save_and_print(answers, typed, command, measuring);
    return Exit::done;
  });
}

template <class Options>
Command question_command(const std::string& name, const std::string& summary,
                         Options (*options_from)(const QuestionInput&), const Flags& own,
                         const Flags& workload = workload_flags()) {
  const Flags known{{"--observed", "FIGURE", "What you see today, such as 2GB/s or 10.5ms"},
                    {"--target-fps", "N", "The frames a second that you need"}};
  const Flags forms{{"--markdown", "", "Print Markdown, to paste into a pull request"},
                    {"--html", "FILE", "Also write the answer as a page with charts"}};
  const Flags time{{"--time", "SECONDS", "For the whole question; six rounds are always measured"}};
  return {name, summary,
          joined({workload, own, baseline_flags(), transfer_flags(), known, share_flags(), time,
                  placement_flags(), method_flags(), output_flags(), forms}),
          [=](const Arguments& arguments) { return put_question(arguments, name, options_from); }};
}

Observed parse_observed(const std::string& text) {
  if (has_rate_unit(text)) return {parse_rate(text), true};
  if (!lower(trim(text)).ends_with('s'))
    throw UsageError("'" + text + "' is neither a rate nor a time", {"give its unit: 2GB/s or 10.5ms"});
  return {parse_seconds(text), false};
}

std::optional<double> target_from(const QuestionInput& input) {
  const auto given = input.arguments.get("--target-fps", parse_frame_rate);
  return given || input.subject.preset == nullptr ? given : input.subject.preset->target_fps;
}

std::vector<std::size_t> counts_from(const Arguments& arguments, const char* flag) {
  return arguments.get(flag, [](const auto& text) { return parse_counts(text, max_cores); })
      .value_or(std::vector<std::size_t>{});
}

DiagnoseOptions diagnose_options(const QuestionInput& input) {
  return {input.subject, input.arguments.get("--observed", parse_observed), target_from(input)};
}

CeilingOptions ceiling_options(const QuestionInput& input) {
  const Arguments& arguments = input.arguments;
  CeilingOptions options{input.subject, arguments.get("--bytes", parse_bytes),
                         counts_from(arguments, "--threads"), !arguments.has("--no-conditions"),
                         arguments.get("--observed", parse_observed)};
  if (options.bytes) options.subject.preset = nullptr;
  return options;
}

SweepOptions sweep_options(const QuestionInput& input) {
  SweepOptions options{input.subject, counts_from(input.arguments, "--cores")};
  options.shard_bytes = input.arguments.get("--shard-bytes", parse_bytes).value_or(options.shard_bytes);
  if (options.shard_bytes > max_bytes / max_cores)
    throw UsageError("--shard-bytes: no host has memory for shards above 1 TiB");
  return options;
}

PaddingOptions padding_options(const QuestionInput& input) { return {input.subject, target_from(input)}; }

}  // namespace

std::vector<Command> question_commands() {
  return {
      question_command("diagnose", "Why is this readback slow, and what does each fix gain?",
                       diagnose_options, {}),
      question_command("ceiling", "How fast can this host copy out of a hugepage?", ceiling_options,
                       {{"--bytes", "SIZE", "The size to copy, in place of the workload's"},
                        {"--threads", "LIST", "The thread counts to try (by default, up to the node's CPUs)"},
                        {"--cache", "STATE", "The source's state for the kernels", cache_names.all()},
                        {"--no-conditions", "", "Compare only the kernels"}}),
      question_command(
          "sweep", "What does one command per core cost, and where does batching pay?", sweep_options,
          {{"--shard-bytes", "SIZE", "The shard of the series that keeps it fixed (2048 by default)"}},
          workload_flags("The core counts to sweep, such as 1,8,64")),
      question_command("padding", "What does removing the padding win, and where should it be removed?",
                       padding_options, {})};
}

}  // namespace readbench
