// The four questions' flags, and the printing of their answers.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "benches/catalogue.hpp"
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

Document document_of(const std::vector<Answer>& answers, bool details) {
  Document document;
  for (const auto& answer : answers) {
    if (&answer != &answers.front()) document.gap();
    document.headline(answer.headline);
    document.append(answer.body);
    if (!details) continue;
    document.gap();
    document.append(answer.details);
  }
  return document;
}

// The headline, and the conclusion that follows it.
std::string summary_of(const Answer& answer) {
  return answer.findings.empty() ? answer.headline : answer.headline + " " + answer.findings.front();
}

// With several devices, the keys are the first one's, and `devices` holds every answer.
void save_and_print(const std::vector<Answer>& answers, const Arguments& arguments,
                    const std::string& command, MeasuringRun& measuring) {
  RunLog& log = measuring.log();
  const Json files = log.paths();
  Json json{{"format", result_format}, {"command", command}, {"files", files}};
  Json in_full = Json::array();
  Json in_brief = Json::array();
  for (const auto& answer : answers) {
    in_full.emplace_back(answer.json)["summary"] = summary_of(answer);
    in_brief.push_back({{"device", answer.json.at("device")},
                        {"summary", summary_of(answer)},
                        {"verdict", answer.json.at("verdict")}});
  }
  json.update(in_full.front());
  for (const char* key : {"summary", "verdict", "workload", "given"}) log.set(key, json[key]);
  log.set("headline", answers.front().headline);
  log.set("findings", answers.front().findings);
  log.set("arms", answers.front().legend);
  if (answers.size() > 1) {
    json["devices"] = in_full;
    log.set("devices", in_brief);
  }
  json["warnings"] = measuring.context().warnings();

  const bool details = arguments.has("--details");
  Document document = document_of(answers, details);
  measuring.finish([&] {
    switch (answer_form(arguments)) {
      case AnswerForm::json: print_result(json_document(json)); break;
      case AnswerForm::text:
        print_result(fmt::format("{}Results: {}{}\n", document.text(),
                                 files["measurement"].get<std::string>(),
                                 details ? "" : " (--details says more)"));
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

// Each parses its own flags at once, and measures when it is called.
using Asking = std::function<Answer(RunContext&, RunLog&, double portion)>;

template <class Options>
Asking asking(Options options, const Arguments& arguments) {
  options.seconds = arguments.get("--time", parse_seconds).value_or(options.seconds);
  return [options = std::move(options)](RunContext& context, RunLog& log, double portion) mutable {
    options.seconds *= portion;
    const auto finding = ask(options, context, log);
    if (const auto note = overrun_note(finding.run_facts)) context.note(*note);
    return answer_of(finding);
  };
}

Observed parse_observed(const std::string& text) {
  if (has_rate_unit(text)) return {parse_rate(text), true};
  if (!lower(trim(text)).ends_with('s'))
    throw UsageError("'" + text + "' is neither a rate nor a time", {"give its unit: 2GB/s or 10.5ms"});
  return {parse_seconds(text), false};
}

// A value that could be one number or a list gets a note on how it was taken.
std::vector<std::size_t> counts_from(const Arguments& arguments, const std::string& flag,
                                     RunContext& context) {
  return arguments
      .get(flag,
           [&](const auto& text) {
             if (const auto note = split_list(text).note) context.note(flag + ": " + *note);
             return parse_counts(text, max_cores);
           })
      .value_or(std::vector<std::size_t>{});
}

std::optional<std::size_t> bytes_from(const Arguments& arguments, const std::string& flag,
                                      RunContext& context) {
  if (const auto note = note_if_list_like(arguments.text(flag).value_or("")))
    context.note(flag + ": " + *note);
  return arguments.get(flag, parse_bytes);
}

// 2,048 is one size, as it is for every other flag, and 64,4096 is two.
std::vector<std::size_t> parse_sizes(const std::string& text, RunContext& context) {
  const bool is_one = [&] {
    try {
      return parse_bytes(text) > 0;
    } catch (const UsageError&) {
      return false;
    }
  }();
  if (const auto note = is_one ? note_if_list_like(text) : std::nullopt)
    context.note("--shard-bytes: " + *note + "; for a list, give each size a unit");
  std::vector<std::size_t> sizes;
  for (const auto& item : is_one ? std::vector{text} : split_list(text).items) {
    if (sizes.emplace_back(parse_bytes(item)) > max_bytes / max_cores)
      throw UsageError("no host has memory for pieces above 1 TiB");
  }
  return sizes;
}

Asking diagnose_asking(const QuestionInput& input, const DeviceName& device, RunContext& /*context*/) {
  return asking(DiagnoseOptions{input.on(device), input.arguments.get("--observed", parse_observed),
                                input.target_fps(device), input.chosen.source.site},
                input.arguments);
}

Asking padding_asking(const QuestionInput& input, const DeviceName& device, RunContext& /*context*/) {
  return asking(PaddingOptions{input.on(device), input.target_fps(device)}, input.arguments);
}

Asking ceiling_asking(const QuestionInput& input, const DeviceName& device, RunContext& context) {
  const Arguments& arguments = input.arguments;
  CeilingOptions options{input.on(device),
                         bytes_from(arguments, "--bytes", context),
                         counts_from(arguments, "--threads", context),
                         !arguments.has("--no-conditions"),
                         arguments.get("--observed", parse_observed),
                         arguments.get("--cache", axis::cache.parse).value_or(Cache::cold)};
  // The first device's answer is the one that scripts read.
  if (const auto devices = input.devices(context.ranks()); device == devices.front()) {
    std::ranges::copy_if(devices, std::back_inserter(options.other_devices),
                         [&](const DeviceName& other) { return other != device && !other.soft(); });
  }
  if (!options.conditions && !options.threads.empty())
    context.warn(no_effect("--threads", "the conditions, which --no-conditions leaves out"));
  // With --bytes, only the number of pieces in one of the conditions is left of the workload.
  for (const auto& flag : workload_flags()) {
    if (options.bytes && !options.conditions && arguments.has(flag.name))
      context.warn(no_effect(flag.name, "ceiling without --bytes"));
  }
  return asking(options, arguments);
}

Asking sweep_asking(const QuestionInput& input, const DeviceName& device, RunContext& context) {
  const Arguments& arguments = input.arguments;
  SweepOptions options{
      input.on(device), counts_from(arguments, "--cores", context),
      arguments.get("--shard-bytes", [&](const auto& text) { return parse_sizes(text, context); })
          .value_or(std::vector<std::size_t>{}),
      arguments.has("--host-memory")};
  // Without the GPU, the map would be of tt-metal's commands.
  if (device.soft() && options.question.scenario.runtime != Runtime::tt_metal && !arguments.has("--device")) {
    throw Unavailable(
        "which way of issuing a GPU's copies is fastest depends on that GPU, and none was found",
        {"run this where the GPU is; `readbench doctor` lists the devices",
         "or add --device soft, to sweep the host's share of tt-metal's commands"});
  }
  return asking(options, input.arguments);
}

struct QuestionKind {
  std::string name;
  std::string summary;
  Measures measures;
  Asking (*prepare)(const QuestionInput&, const DeviceName&, RunContext&);
  std::vector<std::string> leading;  // the flags that most people need
  std::vector<std::string> uses;     // of scenario_flags()
  Flags own;
  std::string cores_help;  // set where --cores is the question's own, and not the workload's grid
};

const std::vector<QuestionKind>& question_kinds() {
  static const std::vector<QuestionKind> kinds{
      {"diagnose",
       "Why is this readback slow, and what does each fix gain?",
       Measures::program,
       diagnose_asking,
       {"--tensor", "--from", "--observed", "--device", "--details"},
       {"--observed", "--target-fps", "--to", "--strip", "--strategy", "--mode", "--direction",
        "--host-memory", "--link-rate", "--command-cost"}},
      {"ceiling",
       "How fast can this host copy, and how fast is a device's link?",
       Measures::limits,
       ceiling_asking,
       {"--device", "--bytes", "--observed", "--details"},
       {"--observed", "--direction"},
       {{"--bytes", "SIZE", "The size to copy, in place of the workload's"},
        {"--threads", "LIST", "The thread counts to try (by default, up to the node's CPUs)"},
        {"--cache", "STATE", "The source's state for the kernels", cache_names.all()},
        {"--no-conditions", "", "Compare only the kernels"}}},
      {"sweep",
       "Which way of issuing many copies is fastest, and from which size?",
       Measures::limits,
       sweep_asking,
       {"--device", "--cores", "--shard-bytes", "--details"},
       {"--direction", "--host-memory", "--link-rate", "--command-cost"},
       {{"--shard-bytes", "LIST", "The sizes of one piece, such as 4KiB,64KiB,1MiB"}},
       "The counts of pieces, such as 1,8,64"},
      {"padding",
       "What does removing the padding win, and where should it be removed?",
       Measures::program,
       padding_asking,
       {"--tensor", "--from", "--device", "--details"},
       {"--target-fps", "--to", "--strip", "--strategy", "--mode", "--direction", "--host-memory",
        "--link-rate", "--command-cost"}}};
  return kinds;
}

// The questions that use a flag of scenario_flags(). Empty for one that all of them use.
std::vector<std::string> users_of(const std::string& flag) {
  std::vector<std::string> names;
  for (const auto& kind : question_kinds()) {
    if (std::ranges::count(kind.uses, flag) != 0) names.push_back(kind.name);
  }
  return names;
}

bool is_foreign(const std::string& flag, const QuestionKind& kind) {
  return !users_of(flag).empty() && std::ranges::count(kind.uses, flag) == 0;
}

Flags scenario_flags() {
  return joined({method_flags(),
                 in_group("What you know and need",
                          joined({{{"--observed", "FIGURE", "What you see today, such as 2GB/s or 10.5ms"},
                                   {"--target-fps", "N", "The frames a second that you need"}},
                                  share_flags()}))});
}

void warn_before(const QuestionInput& input, const std::vector<DeviceName>& devices, RunContext& context) {
  for (const auto& warning : input.chosen.warnings) context.warn(warning);
  if (const auto& site = input.chosen.source.site; site && !site->cut_short.empty())
    context.warn(site->cut_short);
  const Workload& workload = input.chosen.scenario.workload;
  if (workload.on_mesh() && input.measures == Measures::limits)
    context.note("this question measures one device's part of the mesh");
  if (input.chosen.layout_assumed && !devices.front().soft()) {
    context.warn(fmt::format(
        "--shape without --layout is taken as Tenstorrent's tiles, which moves {} for {} of values; for "
        "an ordinary CUDA, HIP or PyTorch tensor, add --layout dense",
        format_size(workload.moved_bytes()), format_size(workload.useful_bytes())));
  }
  for (const auto& flag : share_flags()) {
    if (input.arguments.has(flag.name) && std::ranges::none_of(devices, &DeviceName::soft))
      context.warn(no_effect(flag.name, "--device soft, whose share of the time is arithmetic"));
  }
}

Exit put_question(const QuestionKind& kind, const Arguments& typed) {
  static_cast<void>(answer_form(typed));
  // One set of flags can be put to every question.
  Arguments own = typed;
  std::erase_if(own.values, [&](const auto& flag) { return is_foreign(flag.first, kind); });
  const QuestionInput input = question_input(own, kind.measures, kind.cores_help.empty());
  const Preset* const preset = input.chosen.preset;
  DeviceShare share = input.share();
  // Plain bytes have no pages to look a card's rate up by.
  if (const auto link = input.chosen.scenario.workload.link_rate();
      link && !share.link_rate && kind.measures == Measures::limits)
    share.link_rate = link->bytes_a_second;

  return with_measuring_run(own, kind.name, {preset, share}, [&](MeasuringRun& measuring) {
    RunContext& context = measuring.context();
    const auto devices = input.devices(context.ranks());
    std::vector<Asking> askings;
    askings.reserve(devices.size());
    for (const auto& device : devices) askings.push_back(kind.prepare(input, device, context));
    for (const auto& [flag, values] : typed.values) {
      if (!own.has(flag)) context.warn(no_effect(flag, join(users_of(flag), " and ")));
    }
    if (const auto note = note_if_list_like(kind.cores_help.empty() ? own.text("--cores").value_or("") : ""))
      context.note("--cores: " + *note);
    warn_before(input, devices, context);

    RunLog& log = measuring.log();
    if (const auto html = own.text("--html"); html && context.ranks().leads()) require_report(*html);
    std::vector<Answer> answers;
    answers.reserve(askings.size());
    for (const auto& measure : askings) answers.push_back(measure(context, log, ratio_of(1, devices.size())));
    for (const auto& [axis, values] : method_choices(own)) {
      if (const auto reach = context.axis_use.unless_used(axis, values, catalogue()))
        context.warn(no_effect("--" + axis, *reach));
    }
    if (context.ranks().leads()) save_and_print(answers, own, kind.name, measuring);
    return Exit::done;
  });
}

Command command_of(const QuestionKind& kind) {
  const Flags time{{"--time", "SECONDS", "For the whole question; what may win always gets six rounds"}};
  const Flags forms{{"--details", "", "Print all that the short answer leaves out"},
                    {"--markdown", "", "Print Markdown, to paste into a pull request"},
                    {"--html", "FILE", "Also write the answer as a page with charts"}};
  Flags flags = joined(
      {in_group("This question", kind.own),
       in_group(workload_group, kind.cores_help.empty() ? workload_flags() : workload_flags(kind.cores_help)),
       scenario_flags(), in_group(measuring_group, time), measuring_flags(), in_group(output_group, forms),
       output_flags()});
  for (auto& flag : flags) flag.hidden = is_foreign(flag.name, kind);
  return {kind.name, kind.summary, led_by(kind.leading, flags),
          [&kind](const Arguments& arguments) { return put_question(kind, arguments); }};
}

}  // namespace

std::vector<Command> question_commands() {
  std::vector<Command> commands;
  for (const auto& kind : question_kinds()) commands.push_back(command_of(kind));
  return commands;
}

}  // namespace readbench
