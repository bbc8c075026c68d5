// A finding in the forms that people and scripts read, and the parts that the four questions' answers share.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/document.hpp"
#include "questions/arm_runner.hpp"

namespace readbench {

// The opening, the body and the line that names the result file fit in this many lines.
inline constexpr std::size_t short_answer_lines = 24;

// The short answer uses no word that needs the manual, such as "arm", "soft" or "the ring".
struct Answer {
  std::string headline;
  std::vector<std::string> findings;  // the conclusions that follow it, which a report repeats
  Document body;                      // the rest of the short answer
  Document details;                   // what --details adds
  Json json;
  Json legend = Json::array();  // for a report: what each arm is, and what it gained

  void conclude(const std::string& sentence) {
    findings.push_back(sentence);
    body.paragraph(sentence);
  }
};

std::string speedup_text(double speedup);             // 3.52x
std::string interval_text(const Estimate& estimate);  // 3.41-3.60

// What a time on `soft` counts: ", not counting the link", or nothing.
std::string scope_text(const Question& question);

// For a frame that is_within_round_trip().
std::string round_trip_headline(const Arm& baseline);
inline constexpr const char* round_trip_text =
    "So small a transfer is one round trip to the device: make fewer, or wait for them later.";

// For block floats that are moved and never decoded, the sentence that says so. Otherwise nothing.
std::string undecoded_text(const Scenario& scenario);

// Where the device's share comes from. Nothing where there is none.
std::string share_text(const Question& question);

// What is read and from what, and what was assumed: the last lines of a short answer.
void add_workload(Document& body, const Question& question, const DeviceInfo& device);

// How many lines a terminal needs for a short answer that has come so far, and will end with `ending`.
std::size_t lines_of(const Answer& answer, const Document& ending);

// For a device with timers: its own time, by which timer, and the fences that we added.
void add_device_time(Document& body, const Arm& arm);

// What was skipped, what was and was not verified about placement, and how many rounds there were.
void add_closing(Document& body, const RunFacts& run_facts, std::span<const Arm> arms);

// Why the question took much longer than it was given, if it did.
std::optional<std::string> overrun_note(const RunFacts& run_facts);

Json interval_json(const Estimate& estimate);
Json arm_json(const Arm& arm);
Json arms_json(std::span<const Arm> arms);

// The keys that every answer starts with.
Json common_json(const Question& question, const RunFacts& run_facts, std::span<const Arm> arms);

}  // namespace readbench
