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

struct Answer {
  std::string headline;
  std::vector<std::string> findings;  // the conclusions that the body adds, which a report repeats
  Document body;
  Json json;
  Json legend = Json::array();  // for a report: what each arm is, and what it gained

  void conclude(const std::string& sentence) {
    findings.push_back(sentence);
    body.paragraph(sentence);
  }
};

std::string speedup_text(double speedup);             // 3.52x
std::string interval_text(const Estimate& estimate);  // 3.41-3.60
std::string percent_text(double fraction);            // 97%

// What a headline's gain counts: "", " (host cost only)", or that with the device's share.
std::string scope_text(const DeviceInfo& device, bool counts_share);

// For block floats that are moved and never decoded, the sentence that says so. Otherwise nothing.
std::string undecoded_text(const Subject& subject);

// Where the device's share comes from, or that it is left out. Nothing for a device whose own time counts.
std::string share_text(const Subject& subject, const RunFacts& run_facts);

// The workload, its bytes and commands, the device, and what was assumed.
void add_workload(Document& body, const Subject& subject, const DeviceInfo& device);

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
Json common_json(const Subject& subject, const RunFacts& run_facts, std::span<const Arm> arms);

}  // namespace readbench
