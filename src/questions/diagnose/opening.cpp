// The first lines of `diagnose`, which people act on. Every time in them is the user's whole frame.
#include <fmt/format.h>

#include "base/units.hpp"
#include "questions/diagnose/diagnose.hpp"

namespace readbench {
namespace {

// A shorter transfer is mostly the time that any read takes, so its rate says nothing of the link.
constexpr std::size_t round_trip_bytes = 64 * kib;

std::string today_sentence(const DiagnoseFinding& finding) {
  const Question& question = finding.options.question;
  const StripPass strip = question.scenario.method.strip;
  const char* call = strip == StripPass::ttnn       ? ", with ttnn.to_torch"
                     : strip == StripPass::to_torch ? ", with readbench.to_torch"
                                                    : "";
  return fmt::format("Today{}: {} a frame{}.", call,
                     format_seconds(finding.frame_seconds(finding.arms.front())),
                     finding.verdict.rest_seconds > 0 ? "" : scope_text(question));
}

std::string cause_sentence(const DiagnoseFinding& finding) {
  const Workload& workload = finding.options.question.scenario.workload;
  switch (finding.verdict.bottleneck) {
    case Cause::padding:
      return fmt::format("The bottleneck is padding, which is {} of the bytes.",
                         format_percent(1 - ratio_of(workload.useful_bytes(), workload.moved_bytes())));
    case Cause::layout: return "The bottleneck is putting the rows in order.";
    case Cause::commands:
      return fmt::format("The bottleneck is issuing {}.", counted(workload.total_commands(), "command"));
    case Cause::copy: return "The bottleneck is the copy.";
    case Cause::destination: return "The bottleneck is the buffer on the host.";
    case Cause::convert: return "The bottleneck is converting the values.";
    case Cause::pages:
      return fmt::format("The bottleneck is pages of only {}.", format_size(workload.geometry().page_bytes));
    case Cause::join:
      if (workload.mesh.distinct_parts() == 1)
        return fmt::format("The bottleneck is reading {} copies.", workload.mesh.devices());
      return fmt::format("The bottleneck is joining {} parts.", workload.mesh.devices());
    case Cause::link: return "The bottleneck is the link.";
    case Cause::elsewhere: return "The bottleneck is elsewhere.";
    case Cause::sync:
    case Cause::none: break;
  }
  return "";
}

std::string fix_sentence(const DiagnoseFinding& finding, const Gain& best) {
  return fmt::format("Best fix, {}: {}, {} faster. {}", best.planned.name(),
                     format_seconds(finding.frame_seconds(finding.advised())),
                     speedup_text(best.overall.value), best.planned.advice.how);
}

std::string elsewhere_sentence(const DiagnoseFinding& finding) {
  const double frame = finding.verdict.frame_seconds;
  return fmt::format(
      "This transfer takes {}, which is {} of your time, and no fix can win more than that. Look for a wait "
      "for "
      "earlier work, a conversion or a slower link: `readbench inspect` finds the first in a trace.",
      format_seconds(frame), format_percent(frame / finding.frame_seconds(finding.arms.front())));
}

std::string link_sentence(const DiagnoseFinding& finding) {
  const Arm& baseline = finding.arms.front();
  std::string text = "No fix surely gains 10%. ";
  if (baseline.device_seconds() > 0) {
    text += fmt::format("The device needs {} a frame, and the host only {}.",
                        format_seconds(baseline.device_seconds()), format_seconds(baseline.time()));
  } else if (baseline.figures.moved_bytes < round_trip_bytes) {
    return text + round_trip_text;
  } else {
    text += fmt::format("Most of the time is the transfer itself, at {}.", format_rate(baseline.rate()));
  }
  const auto& target = finding.options.target_fps;
  if (!target || 1 / finding.frame_seconds(baseline) >= *target) return text;
  return text + (finding.link_rate_needed
                     ? fmt::format(" {} frames/s needs a link of {}.", format_figure(*target),
                                   format_rate(*finding.link_rate_needed))
                     : fmt::format(" No link is fast enough for {} frames/s.", format_figure(*target)));
}

std::string none_sentence(const Verdict& verdict) {
  const std::string cure = "try a longer --time, or an idle machine.";
  if (verdict.unsure) {
    return fmt::format("The host was too noisy to tell. {} measured {}, but not surely: {}",
                       verdict.unsure->planned.name(), speedup_text(verdict.unsure->overall.value), cure);
  }
  if (verdict.too_noisy) return "The host was too noisy to tell whether any fix gains 10%: " + cure;
  return "No single fix gains 10%.";
}

std::string together_sentence(const DiagnoseFinding& finding) {
  std::vector<std::string> names;
  names.reserve(finding.together.size());
  for (const auto& planned : finding.together) names.push_back(planned.name());
  return fmt::format("Together, {}: {}.", join(names, " + "),
                     format_seconds(finding.frame_seconds(finding.arms.back())));
}

// a step of 24.5 ms becomes 0.4 ms
std::string forecast_clause(const inspect::Forecast& forecast) {
  const auto subject =
      fmt::format("{} {}", forecast.of_step ? "a step of" : "the whole", format_seconds(forecast.before_s));
  if (forecast.after_s > 0.99 * forecast.before_s) return subject + " gains under 1%";
  return subject + " becomes " + format_seconds(forecast.after_s);
}

// A wait for the read is no part of what is measured here, and often costs the program much more.
std::string wait_sentence(const inspect::TraceSite& site) {
  return fmt::format("In the trace, the cost is waiting for the read. Without the wait, {}. {}",
                     forecast_clause(site.without_wait), advice_for(Cause::sync, site.sourced.scenario).how);
}

// How the user's figure stands to the baseline's frame.
std::string observed_sentence(const DiagnoseFinding& finding, double observed) {
  const double frame = finding.verdict.frame_seconds;
  const auto yours = "Your " + format_seconds(observed);
  if (mismatch(frame, observed) <= reproduces_within)
    return fmt::format("{} is within 25% of the {} measured here.", yours, format_seconds(frame));
  if (observed > frame) {
    return fmt::format("{} is the {} measured here, and {} that is unexplained.", yours,
                       format_seconds(frame), format_seconds(finding.verdict.rest_seconds));
  }
  std::vector<std::string> parts;
  parts.reserve(finding.explained_by.size());
  for (const auto& part : finding.explained_by) parts.push_back(part.words);
  return fmt::format("{} is less than that: {}", yours,
                     parts.empty() ? "your program does less than is assumed below, and has less to gain."
                                   : join(parts, " and ") + " alone could account for it.");
}

}  // namespace

void add_opening(Answer& answer, const DiagnoseFinding& finding) {
  const Verdict& verdict = finding.verdict;
  const auto& site = finding.options.site;
  const bool waits = site && site->cause == Cause::sync;
  answer.headline = verdict.round_trip
                        ? round_trip_headline(finding.arms.front())
                        : trim(today_sentence(finding) + " " + (waits ? "" : cause_sentence(finding)));
  if (waits) answer.conclude(wait_sentence(*site));
  if (verdict.round_trip) {
    if (!waits) answer.conclude(round_trip_text);
  } else if (verdict.fix) {
    answer.conclude(fix_sentence(finding, *verdict.fix));
    if (finding.forecast)
      answer.conclude(fmt::format("In the trace this read takes {}, and with {}, {}.",
                                  format_seconds(site->burst_s), verdict.fix->planned.name(),
                                  forecast_clause(*finding.forecast)));
  } else if (verdict.bottleneck == Cause::elsewhere) {
    answer.conclude(elsewhere_sentence(finding));
  } else {
    answer.conclude(verdict.bottleneck == Cause::link ? link_sentence(finding) : none_sentence(verdict));
  }
  if (finding.all_beats_fix) answer.conclude(together_sentence(finding));
  if (const auto& target = finding.options.target_fps; target && finding.meets_target.empty() && verdict.fix)
    answer.conclude(fmt::format("No fix reaches {} frames/s, alone or with others.", format_figure(*target)));
  if (finding.observed_seconds && verdict.bottleneck != Cause::elsewhere && !verdict.round_trip)
    answer.conclude(observed_sentence(finding, *finding.observed_seconds));
  if (const auto text = undecoded_text(finding.options.question.scenario); !text.empty())
    answer.conclude(text);
}

}  // namespace readbench
