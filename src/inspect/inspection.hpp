// What fixing each readback of a program would win, and which fix. It is a pure function of the timeline.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "advice/cause.hpp"
#include "inspect/replay.hpp"
#include "inspect/sites.hpp"
#include "inspect/timeline.hpp"

namespace readbench::inspect {

// A cause matters where fixing its sites together wins this share of the trace.
inline constexpr double least_share = 0.01;

// Each site takes four replays, so only those that held the host longest get a gain of their own.
inline constexpr std::size_t most_replayed_sites = 20;

// Gains are seconds.
struct JudgedSite : Site {
  Cause cause = Cause::none;
  std::optional<double> gain;           // from fixing this site alone
  std::optional<double> transfer_gain;  // if its transfers took no time

  // Where the host would only wait at the next site, what not waiting here adds to not waiting anywhere else.
  double gain_with_others = 0;
};

struct Inspection {
  double seconds = 0;  // the trace's length
  Totals readbacks;
  Totals uploads;

  // From fixing every site. Gains overlap or build on each other, so it is not the sites' sum.
  double gain = 0;
  std::optional<StepForecast> step;
  Cause bottleneck = Cause::none;

  std::vector<JudgedSite> sites;  // the costliest first
  bool several_places = false;    // whether the sites differ in process or device
  std::string cut_short;
  std::vector<std::string> notes;
  std::shared_ptr<const ProgramGraph> graph;

  [[nodiscard]] double share(double part) const { return seconds > 0 ? part / seconds : 0; }
};

Inspection inspection_of(const Timeline& timeline);

}  // namespace readbench::inspect
