#include "inspect/trace_site.hpp"

#include <fmt/format.h>

#include <memory>
#include <utility>
#include <vector>

#include "base/document.hpp"
#include "base/error.hpp"
#include "inspect/trace_reader.hpp"
#include "inspect/wording.hpp"

namespace readbench::inspect {
namespace {

// A shorter transfer is for bursts like the typical one only.
Forecast forecast_for(const Inspection& inspection, const Site& site, Id process, ReadChange change) {
  std::vector<ReadChange> changes(inspection.readbacks.count);
  for (const auto& read : site.reads) {
    if (change.unwaited || read.share_after_fix) changes[read.readback] = change;
  }
  const Replay replay(*inspection.graph, changes);
  const double gain = replay.gain_on(site.device_id);
  // A site that runs in few of the steps, or outside them, changes the trace and not a typical step.
  if (const auto step = replay.step_of(process); step && (step->gain != 0 || gain == 0))
    return {step->time, step->time - step->gain, true};
  return {inspection.seconds, inspection.seconds - gain, false};
}

}  // namespace

TraceSite read_trace_site(const std::filesystem::path& file, std::size_t number) {
  const auto timeline = read_understood_trace(file);
  const auto inspection = std::make_shared<const Inspection>(inspection_of(timeline));
  const auto& sites = inspection->sites;
  const auto name = printable(file.string());
  if (sites.empty())
    throw UsageError(name + " has no readback to measure",
                     {"describe one with --shape, or give another trace"});
  if (number == 0 || number > sites.size()) {
    throw UsageError(
        fmt::format("{} has {}, and no site {}", name, counted(sites.size(), "call site"), number),
        {"list them: readbench inspect " + name});
  }
  const auto& site = sites[number - 1];
  const auto& burst = site.typical;
  const auto process = timeline.devices[site.device_id].process;
  return {.name = printable(site_label(*inspection, site)),
          .cause = site.cause,
          .backend = site.backend,
          .cut_short = inspection->cut_short,
          .sourced = scenario_of(burst, site.runtime),
          .shows_dest = burst.faults_counted || burst.memory == Memory::pinned,
          .shows_memory = burst.memory != Memory::unknown,
          .burst_s = burst.transfer,
          .link_s = static_cast<double>(burst.bytes) / site.rate,
          .without_wait = forecast_for(*inspection, site, process, {.unwaited = true}),
          .with_speedup = [inspection, number, process](double speedup) {
            return forecast_for(*inspection, inspection->sites[number - 1], process,
                                {static_cast<float>(1 / speedup)});
          }};
}

}  // namespace readbench::inspect
