// The first lines of `diagnose`, which people act on. Every gain in them is one of the user's whole frame.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"
#include "questions/diagnose/diagnose.hpp"

namespace readbench {
namespace {

std::string gain_text(const Gain& gain) { return speedup_text(gain.overall.value); }

std::string transfer_of(const DiagnoseFinding& finding) {
  return finding.arms.front().measured[axis::direction] == Direction::to_device ? "upload" : "readback";
}

std::string fix_sentence(const DiagnoseFinding& finding) {
  const Verdict& verdict = finding.verdict;
  const auto& next = verdict.runner_up;
  const auto whole = verdict.rest_seconds > 0 ? "your frame" : "this " + transfer_of(finding);
  auto text = fmt::format("{} makes {} {} faster", verdict.fix->planned.remedy.advice, whole,
                          gain_text(*verdict.fix));
  if (finding.second) {
    return fmt::format("{}. Then do {}: all fixes together gain {}.", text, finding.second->planned.fix->name,
                       speedup_text(finding.arms.back().overall->value));
  }
  return text + (next ? fmt::format("; the runner-up is {}, at {}.", cause_names(next->planned.remedy.cause),
                                    gain_text(*next))
                      : "; no fix of another cause helps.");
}

std::string elsewhere_sentence(const DiagnoseFinding& finding) {
  const double frame = finding.verdict.frame_seconds;
  return fmt::format(
      "This {} takes {}, which is {} of your {}, and no fix can win more than that. Look for a wait for "
      "earlier "
      "work, a conversion or a slower link: `readbench inspect` finds the first in a trace.",
      transfer_of(finding), format_seconds(frame), percent_text(frame / *finding.observed_seconds),
      format_seconds(*finding.observed_seconds));
}

std::string link_sentence(const DiagnoseFinding& finding) {
  const Arm& baseline = finding.arms.front();
  auto text = finding.run_facts.device.host_only
                  ? fmt::format("The device needs {} a frame and the host only {}",
                                format_seconds(baseline.device_seconds()), format_seconds(baseline.time()))
                  : fmt::format("Most of the {} goes to the transfer itself, at {}",
                                format_seconds(baseline.time()), format_rate(baseline.rate()));
  text += ", so no single fix is surely 1.10x faster.";
  const auto& target = finding.options.target_fps;
  if (!target || finding.frames_per_second(baseline) >= *target) return text;
  return text + (finding.link_rate_needed
                     ? fmt::format(" {} frames/s needs a link of {}.", format_figure(*target),
                                   format_rate(*finding.link_rate_needed))
                     : fmt::format(" No link is fast enough for {} frames/s.", format_figure(*target)));
}

std::string none_sentence(const Verdict& verdict) {
  const std::string cure = "try a longer --time, or an idle machine.";
  if (verdict.unsure) {
    return fmt::format("The host was too noisy to tell. {} measured {}, but not surely: {}",
                       verdict.unsure->planned.fix->name, gain_text(*verdict.unsure), cure);
  }
  if (verdict.too_noisy) return "The host was too noisy to tell whether any fix gains 1.10x: " + cure;
  const auto& next = verdict.runner_up;
  return "No single fix gains 1.10x" +
         (next ? fmt::format("; the nearest is {}, at {}.", next->planned.fix->name, gain_text(*next)) : ".");
}

bool differ(const Estimate& one, const Estimate& other) {
  return mismatch(one.value, other.value) > reproduces_within &&
         (one.low > other.high || other.low > one.high);
}

// The answer for a program whose buffers come from the real allocator, where that is another answer.
std::string allocator_sentence(const DiagnoseFinding& finding) {
  if (!finding.with_allocator || finding.allocator_recycles == false) return "";
  const Verdict& own = finding.verdict;
  const Verdict& other = *finding.with_allocator;
  std::vector<std::string> parts;
  const Gain* same_fix = own.fix ? other.gain_of(own.fix->planned.fix) : nullptr;
  if (same_fix != nullptr) parts.push_back("the gain is " + gain_text(*same_fix));
  if (other.bottleneck != own.bottleneck && other.bottleneck != Cause::none) {
    parts.push_back("the bottleneck is " + cause_names(other.bottleneck));
    if (other.fix)
      parts.back() += fmt::format(" ({}, {})", other.fix->planned.fix->name, gain_text(*other.fix));
  } else if (same_fix == nullptr ||
             (!finding.allocator_recycles && !differ(same_fix->overall, own.fix->overall))) {
    return "";
  }
  if (!finding.allocator_recycles)
    return fmt::format(" That assumes a reused buffer. With a new vector each frame, {}.",
                       join(parts, " and "));
  const bool zeroed = finding.arms.front().measured[axis::dest] == Dest::zeroed;
  return fmt::format(" That {} new pages each frame. A real {} of this size is recycled, and then {}.",
                     finding.options.subject.assumes_dest() ? "assumes" : "is for",
                     zeroed ? "vector" : "malloc", join(parts, " and "));
}

// Only a smaller gain needs saying.
std::string plain_strip_sentence(const DiagnoseFinding& finding) {
  const auto& gain = finding.gain_with_plain_strip;
  if (!gain || *gain * reproduces_within >= finding.verdict.fix->overall.value) return "";
  return fmt::format(" If you strip with a plain loop, expect about {}: give --strip plain.",
                     speedup_text(*gain));
}

// A program that is already faster than the baseline has less to gain.
std::string faster_program_sentence(const DiagnoseFinding& finding) {
  const Verdict& verdict = finding.verdict;
  if (!verdict.fix || !finding.observed_seconds) return "";
  const double observed = *finding.observed_seconds;
  if (observed * reproduces_within >= verdict.frame_seconds) return "";
  const double gain = observed / verdict.frame_seconds * verdict.fix->overall.value;
  return fmt::format(" From your {}, expect {}.", format_seconds(observed),
                     gain > worthwhile_speedup ? "about " + speedup_text(gain) : "no gain");
}

}  // namespace

std::string headline_of(const DiagnoseFinding& finding) {
  const Verdict& verdict = finding.verdict;
  auto text = fmt::format("Bottleneck: {}{}. ", cause_names(verdict.bottleneck),
                          scope_text(finding.run_facts.device, finding.arms.front().device_seconds() > 0));
  if (verdict.fix) {
    text += fix_sentence(finding);
  } else if (verdict.bottleneck == Cause::elsewhere) {
    text += elsewhere_sentence(finding);
  } else {
    text += verdict.bottleneck == Cause::link ? link_sentence(finding) : none_sentence(verdict);
    if (finding.all_beats_fix)
      text += fmt::format(" All fixes together gain {}.", speedup_text(finding.arms.back().overall->value));
  }
  text += allocator_sentence(finding) + plain_strip_sentence(finding) + faster_program_sentence(finding) +
          undecoded_text(finding.options.subject);
  if (const auto& caveat = finding.options.subject.caveat; !caveat.empty()) text += " " + caveat;
  if (finding.card_frame_seconds) {
    text += fmt::format(" A Wormhole's link would hold these small pages to {} frames/s: give --card.",
                        format_figure(1 / *finding.card_frame_seconds));
  }
  return text;
}

}  // namespace readbench
