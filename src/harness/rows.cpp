#include "harness/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"

namespace readbench {
namespace {

void add_thread_rows(Result& result, const std::vector<PinWatch>& threads) {
  std::set<int> seen;
  std::set<int> wanted;
  for (const auto& thread : threads) {
    if (thread.seen.empty())
      throw Failure(result.record.step + ": a measuring thread was never seen on any CPU");
    seen.insert(thread.seen.begin(), thread.seen.end());
    if (!thread.pinned()) {
      result.placement_faults.push_back(
          fmt::format("a thread did not stay pinned to CPU {} (it was seen on {})", thread.wanted,
                      format_id_list({thread.seen.begin(), thread.seen.end()})));
    }
    if (!wanted.insert(thread.wanted).second) {
      result.placement_faults.push_back(
          fmt::format("two threads had to take turns on CPU {}", thread.wanted));
    }
  }
  result.record.add("threads", threads.size());
  result.record.add("threads_pinned", std::ranges::count_if(threads, &PinWatch::pinned));
  result.record.add("cpu_min", *seen.begin());
  result.record.add("cpu_max", *seen.rbegin());
}

void check_backing(Result& result, std::string_view what, const Backing& backing, int node, bool huge) {
  const auto fault = [&](const std::string& text) {
    result.placement_faults.push_back(fmt::format("the {} {}", what, text));
  };
  if (!backing.node) {
    fault("is on a node that /proc does not tell");
  } else if (*backing.node != node || backing.node_fraction < Backing::nearly_all) {
    fault(fmt::format("should be on node {}, and {} of it is on node {}", node,
                      format_percent(backing.node_fraction), *backing.node));
  }
  if (!backing.huge_fraction) {
    fault("is on pages whose size /proc does not tell");
  } else if (huge && *backing.huge_fraction < Backing::nearly_all) {
    fault(
        fmt::format("should be on huge pages, and only {} of it is", format_percent(*backing.huge_fraction)));
  }
}

void add_source_rows(Result& result, const Placement& source) {
  const Backing& backing = source.backing;
  result.record.add("source_page_bytes", backing.page_bytes);
  result.record.add("source_huge_fraction", backing.huge_fraction);
  result.record.add("source_node", backing.node);
  result.record.add("source_bound", source.bound);
  const bool got_small = source.pages == Pages::transparent && backing.page_bytes == base_page_bytes();
  result.facts["pages"] = pages_names(got_small ? Pages::small : source.pages);
  check_backing(result, "source", backing, source.node, source.pages != Pages::small);
  if (!source.bound.value_or(true)) {
    result.placement_faults.push_back(
        fmt::format("the source is not bound to node {}, because mbind was refused", source.node));
  }
}

// Each buffer is checked, and the output has the rows.
void add_destination_rows(Result& result, const std::vector<Destination*>& destinations) {
  for (const Destination* destination : destinations) {
    const auto backing = destination->backing();
    if (!backing) continue;
    const DestinationSpec& spec = destination->spec();
    if (destination == destinations.front()) {
      result.record.add("destination_huge_fraction", backing->huge_fraction);
      result.record.add("destination_node", backing->node);
    }
    const bool huge = spec.dest == Dest::huge && spec.memory == HostMemory::pageable;
    check_backing(result, "destination", *backing, spec.node, huge);
  }
}

void add_stage_rows(StepRows& rows, const Figures& figures, const Operation& operation) {
  const auto add = [&](const std::string& name, Stage stage) {
    rows.add(name + "_time(s)", figures.seconds_in(stage));
  };
  for (const Stage stage :
       {Stage::destination, Stage::generate, Stage::copy, Stage::strip, Stage::convert, Stage::join}) {
    const bool charged = std::ranges::count(operation.stages, stage) != 0;
    const bool always_shown = operation.whole_readback && stage != Stage::convert && stage != Stage::join;
    if (always_shown || (charged && operation.stages.size() > 1)) add(stage_names(stage), stage);
  }
  if (operation.whole_readback && !operation.host_only) add("wait", Stage::device);
}

StepRows figures_of(const Observation& seen, const Sample& middle, const Operation& operation) {
  if (!operation.summarize) return middle.figures;
  FigureSeries series;
  for (const Sample& sample : seen.samples) {
    for (const Measurement& figure : sample.figures.measurements) series[figure.name].push_back(figure.value);
  }
  return operation.summarize(series);
}

}  // namespace

void add_placement_rows(Result& result, const Observation& seen, const UsedResources& used) {
  add_thread_rows(result, seen.threads);
  if (used.source) add_source_rows(result, used.source());
  add_destination_rows(result, used.destinations);

  StepRows& rows = result.record;
  rows.add("peak_memory_bytes", seen.peak_memory_bytes);
  rows.add("setup_memory_bytes", seen.setup_memory_bytes);
  if (seen.throttled_periods != 0) rows.add("throttled_periods", seen.throttled_periods);
  if (seen.pss_peak_bytes) {
    rows.add("pss_sampled", 1);
    rows.add("pss_peak_bytes", seen.pss_peak_bytes);
  }
}

void add_time_rows(Result& result, const Observation& seen, const Operation& operation,
                   const DeviceShare& given) {
  const Estimate time = median_estimate(result.seconds);
  const Sample& middle = seen.samples[median_index(result.seconds)];
  StepRows rows;
  rows.add("time(s)", time.value);
  rows.add("time_low(s)", time.low);
  rows.add("time_high(s)", time.high);
  const StepRows figures = figures_of(seen, middle, operation);
  if (result.seconds.size() >= 100 && !figures.find("time_p99(s)"))
    rows.add("time_p99(s)", quantile(result.seconds, 0.99));
  rows.add("samples", result.seconds.size());
  if (seen.samples_set_aside) {
    rows.add("samples_set_aside", seen.samples_set_aside);
    rows.add("samples_interrupted", std::ranges::count_if(seen.samples, &Sample::interrupted));
  }
  rows.add("runs_per_sample", seen.repeats * operation.batch);
  rows.add("verified_bytes", middle.verified_bytes);
  rows.add("page_faults", middle.page_faults);

  if (const auto& traffic = operation.traffic) {
    if (middle.verified_bytes < traffic->useful_bytes)
      throw Failure(result.record.step + ": not every delivered byte was verified");
    rows.add("moved_bytes", traffic->moved_bytes);
    rows.add("useful_bytes", traffic->useful_bytes);
    const std::size_t read_bytes = traffic->skips_padding ? traffic->useful_bytes : traffic->moved_bytes;
    rows.add("moved(GB/s)", ratio_of(read_bytes, time.value) / 1e9);
    rows.add("useful(GB/s)", ratio_of(traffic->useful_bytes, time.value) / 1e9);
    if (const auto ranks = result.record.find("ranks"))
      rows.add("total(GB/s)", *ranks * rows.at("moved(GB/s)"));
  }
  std::ranges::copy(figures.measurements, std::back_inserter(rows.measurements));
  Figures& typed = result.figures;
  typed = {.time = time, .moved_bytes = operation.traffic.value_or(Traffic{}).moved_bytes};
  // An even number of samples has its median between two. The stages are scaled to add up to it.
  std::ranges::transform(middle.stage_seconds, typed.stage_seconds.begin(),
                         [&](double seconds) { return seconds * time.value / middle.seconds; });
  if (operation.host_only) typed.stage_seconds[static_cast<std::size_t>(Stage::device)] = 0;
  add_stage_rows(rows, typed, operation);
  if (operation.whole_readback) {
    // A real device's share is in the time already.
    const DeviceShare known{given.link_rate ? given.link_rate : operation.link_rate, given.command_seconds};
    if (operation.host_only) {
      const double commands = rows.at("commands") + static_cast<double>(operation.unseen_launches);
      typed.device_share_seconds =
          ratio_of(known.seconds(rows.at("moved_bytes"), commands), operation.devices);
      // Without a link, the frame is the host's share alone.
      if (operation.waits_for_device && known.link_rate) typed.least_frame_seconds = round_trip_seconds;
    }
    if (typed.device_share_seconds > 0) rows.add("device_share(s)", typed.device_share_seconds);
    rows.add("frames_per_second", 1 / typed.frame_seconds(time.value));
  }
  auto& all = result.record.measurements;
  all.insert(all.begin(), rows.measurements.begin(), rows.measurements.end());
}

}  // namespace readbench
