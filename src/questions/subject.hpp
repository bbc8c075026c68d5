// What every question is asked about: a workload, and how the user reads it today.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "harness/axes.hpp"
#include "harness/case.hpp"
#include "scenario/presets.hpp"

namespace readbench {

struct Subject {
  Workload workload;
  const Preset* preset = nullptr;    // that the workload started from
  Case choices;                      // the axis values that flags set; it has no benchmark
  std::vector<std::string> assumed;  // what the user's text or file did not say
  bool link_rate_given = false;      // and not taken from the preset or the card
  std::string source;                // the op or the call site that the workload is, if it came from a file
  std::string caveat;                // for a call site: why a faster copy would give little back, if so

  [[nodiscard]] bool is_preset() const { return preset != nullptr && preset->workload == workload; }
  [[nodiscard]] bool assumes_dest() const { return !choices.values.contains(axis::dest.name); }
  [[nodiscard]] bool assumes_strip() const { return !choices.values.contains(axis::strip.name); }
  [[nodiscard]] bool converts() const {
    return conversion_of(workload.dtype, choices[axis::to]) == ConversionNeed::needed;
  }

  // The card's, unless the user gave a rate.
  [[nodiscard]] std::optional<LinkRate> published_link() const {
    return link_rate_given ? std::nullopt : workload.link_rate();
  }

  // Block floats that are moved as they are, although nobody can use them before they are decoded.
  [[nodiscard]] bool leaves_encoded() const { return workload.encoded() && !converts(); }

  // Whether the baseline has a second pass that untilizes or drops the padding.
  [[nodiscard]] bool strips_after(const DeviceInfo& device) const;

  // The benchmark's case with the chosen values. It keeps the device even without that axis, for its
  // placement.
  [[nodiscard]] Case case_of(const Benchmark& benchmark) const;

  // The workload, read as the user reads it today.
  [[nodiscard]] Case baseline() const;
};

}  // namespace readbench
