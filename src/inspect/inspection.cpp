#include "inspect/inspection.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/units.hpp"
#include "inspect/call_sites.hpp"

namespace readbench::programs {
namespace {

constexpr std::size_t many_reads = 4;

// Under this share of a site's gain, no faster transfer is worth more than not waiting for it.
constexpr double least_transfer_share = 0.2;

// The annotation is part of it only where nothing else names the site.
struct SiteKey {
  Id device = 0;
  Id process = 0;
  Id what = 0;
  Id function = 0;

  auto operator<=>(const SiteKey&) const = default;
};

SiteKey key_of(const Timeline& timeline, const Readback& readback, const Surroundings& around) {
  if (readback.call == no_id) return {readback.device};
  const auto& call = timeline.calls[readback.call];
  SiteKey key{readback.device, timeline.threads[call.thread].process, around.operation, around.function};
  if (key.what == 0 && key.function == 0) key.what = around.annotation != 0 ? around.annotation : call.name;
  return key;
}

std::string name_of(const NameTable& names, const SiteKey& key) {
  if (key.what == 0 && key.function == 0) return "(no call in the trace)";
  return names[key.what] + (key.what != 0 && key.function != 0 ? " in " : "") + names[key.function];
}

Runtime backend_of(const Timeline& timeline, const Readback& readback) {
  if (readback.call == no_id) return Runtime::cuda;
  const auto& function = timeline.names[timeline.calls[readback.call].name];
  if (function.starts_with("hip")) return Runtime::hip;
  return function.starts_with("cl") ? Runtime::opencl : Runtime::cuda;
}

struct CostedBurst {
  std::span<const Id> readbacks;
  double gain = 0;
  double overhead = 0;  // the part between and before its copies
  double transfer = 0;  // that, and the copies
};

// Cuts a site's readbacks, which are in order, wherever a kernel starts. The costliest comes first.
std::vector<CostedBurst> bursts_of(std::span<const Id> readbacks, const ReadbackCosts& costs) {
  std::vector<CostedBurst> bursts;
  for (std::size_t first = 0, end = 0; first < readbacks.size(); first = end) {
    Time gain = 0;
    Time copying = 0;
    for (; end < readbacks.size() && costs.each[readbacks[end]].gap == costs.each[readbacks[first]].gap;
         ++end) {
      gain += costs.each[readbacks[end]].lost();
      copying += costs.each[readbacks[end]].lost_during;
    }
    const auto transfer = gain - costs.each[readbacks[end - 1]].lost_after;
    bursts.push_back({readbacks.subspan(first, end - first), in_seconds(gain), in_seconds(transfer - copying),
                      in_seconds(transfer)});
  }
  std::sort(bursts.begin(), bursts.end(), [](const CostedBurst& a, const CostedBurst& b) {
    return a.gain != b.gain ? a.gain > b.gain : a.readbacks.data() < b.readbacks.data();
  });
  return bursts;
}

const CostedBurst& typical_of(const std::vector<CostedBurst>& bursts, double gain) {
  double reached = 0;
  for (const auto& burst : bursts) {
    reached += burst.gain;
    if (2 * reached >= gain) return burst;
  }
  return bursts.back();
}

Cause cause_of(const Site& site, const CostedBurst& costed) {
  const auto& burst = site.typical;
  if (site.totals.gain == 0) return Cause::none;
  if (site.transfer_gain < least_transfer_share * site.totals.gain) return Cause::sync;
  // Sixteen page faults cost more than a command.
  if (burst.faults && burst.read_bytes() >= 64 * kib) return Cause::destination;
  const bool small = burst.read_bytes() < large_read_bytes;
  if (burst.reads >= many_reads && (small || 2 * costed.overhead > costed.transfer)) return Cause::commands;
  if (small) return Cause::sync;
  const bool pageable =
      burst.memory == Memory::pageable || (burst.memory == Memory::unknown && burst.blocking);
  return pageable ? Cause::destination : Cause::link;
}

void add_to(Totals& totals, const Readback& readback, const ReadbackCost& cost) {
  ++totals.count;
  totals.bytes += readback.bytes;
  totals.wait += in_seconds(cost.wait);
  totals.copy += in_seconds(readback.time.length());
  totals.idle += in_seconds(cost.idle);
  totals.gain += in_seconds(cost.lost());
}

void place_worst(Site& site, const Timeline& timeline, const ReadbackCosts& costs,
                 std::span<const Id> burst) {
  const auto& first = timeline.readbacks[burst.front()];
  const auto& last = timeline.readbacks[burst.back()];
  const auto& last_cost = costs.each[burst.back()];
  const auto end =
      std::min(timeline.span.end - last.time.end, std::max(last_cost.idle, last_cost.lost_after));
  site.worst = {first.time.start - costs.each[burst.front()].wait, last.time.end + end};
  site.worst_device = first.device;
  if (first.call != no_id) site.worst_thread = timeline.calls[first.call].thread;
}

Site describe_site(const Timeline& timeline, const ReadbackCosts& costs,
                   const std::vector<Surroundings>& around, const SiteKey& key,
                   std::span<const Id> readbacks) {
  Site site{.name = name_of(timeline.names, key),
            .process = timeline.names[key.process],
            .device = timeline.names[timeline.devices[key.device].name],
            .backend = backend_of(timeline, timeline.readbacks[readbacks.front()])};
  site.runtime = around[readbacks.front()].operation != 0 ? Runtime::torch : site.backend;
  for (const auto index : readbacks) {
    add_to(site.totals, timeline.readbacks[index], costs.each[index]);
    site.waited_for = site.waited_for || costs.each[index].waiter != Waiter::nobody;
  }
  const auto bursts = bursts_of(readbacks, costs);
  for (const auto& burst : bursts) site.transfer_gain += burst.transfer;
  const auto& typical = typical_of(bursts, site.totals.gain);
  site.bursts = bursts.size();
  site.typical = describe_burst(timeline, costs, typical.readbacks);
  site.cause = cause_of(site, typical);
  place_worst(site, timeline, costs, bursts.front().readbacks);
  const auto annotation = around[bursts.front().readbacks.back()].annotation;
  if (annotation != key.what) site.within = timeline.names[annotation];
  return site;
}

// The length of the union of stretches that come in the order of their starts.
struct Coverage {
  Time covered = 0;
  Time until = 0;

  void add(Interval time) {
    covered += std::max<Time>(0, time.end - std::max(until, time.start));
    until = std::max(until, time.end);
  }
};

// Settles the whole gain and the bottleneck. Many cheap sites with one cause can matter together.
void judge_causes(Inspection& inspection, const ReadbackCosts& costs,
                  const std::vector<Cause>& cause_by_readback) {
  Coverage all;
  std::array<Coverage, cause_names.names.size()> by_cause{};
  for (const auto& [time, readback] : costs.lost) {
    all.add(time);
    by_cause.at(static_cast<std::size_t>(cause_by_readback[readback])).add(time);
  }
  inspection.readbacks.gain = in_seconds(all.covered);
  const auto matters = [&](Cause cause) {
    return inspection.share(in_seconds(by_cause.at(static_cast<std::size_t>(cause)).covered)) >= least_share;
  };
  for (auto& site : inspection.sites) {
    if (!matters(site.cause)) site.cause = Cause::none;
  }
  const auto worst =
      static_cast<Cause>(std::ranges::max_element(by_cause, {}, &Coverage::covered) - by_cause.begin());
  if (matters(worst)) inspection.bottleneck = worst;
}

}  // namespace

Inspection inspect(const Timeline& timeline) {
  Inspection inspection{.seconds = in_seconds(std::max<Time>(0, timeline.span.length())),
                        .used_a_device = timeline.used_a_device(),
                        .notes = timeline.notes};
  const auto costs = costs_of_readbacks(timeline);
  const auto around = surroundings_of_readbacks(timeline);
  std::map<SiteKey, std::vector<Id>> readbacks_by_site;
  for (const auto index : costs.order) {
    const auto& readback = timeline.readbacks[index];
    readbacks_by_site[key_of(timeline, readback, around[index])].push_back(index);
    add_to(inspection.readbacks, readback, costs.each[index]);
  }

  auto& sites = inspection.sites;
  sites.reserve(readbacks_by_site.size());
  std::vector<Cause> cause_by_readback(timeline.readbacks.size());
  for (const auto& [key, readbacks] : readbacks_by_site) {
    const auto& site = sites.emplace_back(describe_site(timeline, costs, around, key, readbacks));
    for (const auto index : readbacks) cause_by_readback[index] = site.cause;
    if (site.process != sites.front().process || site.device != sites.front().device)
      inspection.several_places = true;
  }
  judge_causes(inspection, costs, cause_by_readback);
  std::sort(sites.begin(), sites.end(), [](const Site& a, const Site& b) {
    return std::tie(b.totals.gain, b.totals.copy, a.name, a.process, a.device) <
           std::tie(a.totals.gain, a.totals.copy, b.name, b.process, b.device);
  });
  return inspection;
}

}  // namespace readbench::programs
