// Arms whose samples a test chooses, so that no finding depends on a clock.
#pragma once

#include <functional>
#include <map>
#include <random>
#include <string>

#include "questions/answer.hpp"

namespace readbench {

// Each round drifts, alike for all arms, and each sample has `noise` of its own.
inline Arm scripted_arm(const Case& measured, double seconds, std::map<std::string, double> rows = {},
                        double noise = 0.02) {
  std::mt19937_64 random(std::hash<std::string>{}(measured.arm));
  Arm arm{{.measured = measured, .record = {.step = measured.name()}}};
  for (int round = 0; round < 31; ++round) {
    const double jitter = static_cast<double>(random() % 2001) / 1000 - 1;
    arm.seconds.push_back(seconds * (1 + 0.002 * (round - 15)) * (1 + noise * jitter));
  }
  const double time = median(arm.seconds);
  rows.insert({{"time(s)", time},
               {"time_low(s)", time},
               {"time_high(s)", time},
               {"commands", 1},
               {"page_faults", 0},
               {"moved_bytes", 1e6},
               {"useful(GB/s)", 1}});
  for (const auto& [name, value] : rows) arm.record.add(name, value);
  arm.figures = {.time = {time, time, time},
                 .moved_bytes = arm.count("moved_bytes"),
                 .device_share_seconds = arm.record.find("device_share(s)").value_or(0)};
  // What the rows give to no stage is the copy's.
  double left = time;
  for (const Stage stage : {Stage::destination, Stage::strip, Stage::convert, Stage::join}) {
    const double part = arm.record.find(stage_names(stage) + "_time(s)").value_or(0) * time / seconds;
    arm.figures.stage_seconds[static_cast<std::size_t>(stage)] = part;
    left -= part;
  }
  arm.figures.stage_seconds[static_cast<std::size_t>(Stage::copy)] = left;
  return arm;
}

// The short answer, as a terminal shows it.
inline std::string text_of(const Answer& answer) {
  Document whole;
  whole.headline(answer.headline);
  whole.append(answer.body);
  return whole.text();
}

// A GPU with every mode, which is described and never opened.
inline DeviceInfo scripted_gpu() {
  DeviceInfo device{.name = "cuda:0"};
  device.modes = {Mode::per_core, Mode::batched, Mode::gather, Mode::batch_api, Mode::graph};
  device.host_only = false;
  device.writes_to_target = device.copies_2d = device.pins_memory = true;
  return device;
}

}  // namespace readbench
