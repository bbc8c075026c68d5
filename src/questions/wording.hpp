// The lines and cells that several answers print.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/table.hpp"
#include "questions/inquiry.hpp"

namespace readbench {

std::string speedup_text(double speedup);             // 3.52x
std::string interval_text(const Estimate& estimate);  // 3.41-3.60
std::string percent_text(double fraction);            // 97%

// Wrapped, and ended with a line break.
std::string paragraph(const std::string& text);

// The workload, its bytes and commands, and the device.
std::string workload_lines(const Question& question, const Inquiry& inquiry);

// On a real device: its own time, by which timer, and the fences that we added.
std::string device_time_lines(const Arm& arm, const DeviceInfo& device);

// What was skipped, how many rounds there were, and what was and was not verified about placement.
std::string closing_lines(const Inquiry& inquiry, std::span<const Arm> arms);

}  // namespace readbench
