#include "inspect/sites.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "base/units.hpp"
#include "inspect/call_sites.hpp"
#include "inspect/idle_time.hpp"

namespace readbench::inspect {
namespace {

// The annotation is part of it only where nothing else names the site.
struct SiteKey {
  Id device = 0;
  Id operation = 0;
  Id function = 0;
  Id location = 0;

  auto operator<=>(const SiteKey&) const = default;
};

SiteKey key_of(const Timeline& timeline, const Readback& readback, const Surroundings& around) {
  if (readback.call == no_id) return {readback.device};
  const auto& call = timeline.calls[readback.call];
  SiteKey key{readback.device, around.operation, around.function, call.location};
  if (key.operation == 0 && key.function == 0)
    key.operation = around.annotation != 0 ? around.annotation : call.name;
  return key;
}

Runtime backend_of(const Timeline& timeline, const Readback& readback) {
  if (readback.call == no_id) return Runtime::cuda;
  const auto& function = timeline.names[timeline.calls[readback.call].name];
  if (function.starts_with("hip")) return Runtime::hip;
  return function.starts_with("cl") ? Runtime::opencl : Runtime::cuda;
}

// For each device, the rate of its large reads into good memory, or 0.
std::vector<double> rates_seen(const Timeline& timeline) {
  std::vector<double> bytes(timeline.devices.size());
  std::vector<double> rates(bytes.size());
  for (const auto& read : timeline.readbacks) {
    const bool good = read.memory == Memory::pinned || read.memory == Memory::shared;
    const double seconds = in_seconds(read.time.length());
    // At over a terabyte a second it was a map that moved nothing.
    if (!good || 2 * read.faulted_bytes > read.bytes || read.bytes < mib ||
        ratio_of(read.bytes, seconds) > 1e12)
      continue;
    bytes[read.device] += static_cast<double>(read.bytes);
    rates[read.device] += seconds;
  }
  for (std::size_t device = 0; device < rates.size(); ++device) {
    if (rates[device] > 0) rates[device] = bytes[device] / rates[device];
  }
  return rates;
}

class SiteFinder {
 public:
  SiteFinder(const Timeline& timeline, const ProgramGraph& graph) : timeline_(timeline), graph_(graph) {}

  std::vector<Site> find() {
    std::map<SiteKey, std::vector<Id>> readbacks_by_site;
    for (Id index = 0; index < timeline_.readbacks.size(); ++index)
      readbacks_by_site[key_of(timeline_, timeline_.readbacks[index], around_[index])].push_back(index);
    std::vector<Site> sites;
    sites.reserve(readbacks_by_site.size());
    for (auto& [key, readbacks] : readbacks_by_site) {
      const auto place_of = [&](Id index) {
        return std::tuple(graph_.reads[index].kernels_before, timeline_.readbacks[index].time.start, index);
      };
      std::ranges::sort(readbacks, {}, place_of);
      auto site = named(key, readbacks.front());
      for (const auto index : readbacks) add_read(site, static_cast<Id>(sites.size()), index);
      add_bursts(site, key, readbacks);
      sites.push_back(std::move(site));
    }
    const auto host_work = host_work_in(timeline_, std::move(gaps_), sites.size());
    for (std::size_t index = 0; index < sites.size(); ++index)
      sites[index].host_work = timeline_.names[host_work[index]];
    return sites;
  }

 private:
  [[nodiscard]] Site named(const SiteKey& key, Id first) const {
    const auto& names = timeline_.names;
    const auto& readback = timeline_.readbacks[first];
    Site site{.name = names[key.operation] + (key.operation != 0 && key.function != 0 ? " in " : "") +
                      names[key.function],
              .operation = names[key.operation],
              .function = names[key.function],
              .location = key.location != 0 ? names[key.location] : location_in_frame(names[key.function]),
              .process = names[timeline_.devices[key.device].process],
              .device = names[timeline_.devices[key.device].name],
              .device_id = key.device,
              .backend = backend_of(timeline_, readback)};
    if (site.name.empty()) site.name = "(no call in the trace)";
    site.runtime = around_[first].operation != 0 ? Runtime::torch : site.backend;
    site.rate_seen = rates_[key.device] > 0;
    constexpr double pcie_4_rate = 25e9;  // with 16 lanes
    site.rate = site.rate_seen ? rates_[key.device] : pcie_4_rate;
    return site;
  }

  [[nodiscard]] Time called(Id index) const {
    const auto& readback = timeline_.readbacks[index];
    return readback.call == no_id ? readback.time.start
                                  : std::min(readback.time.start, timeline_.calls[readback.call].time.start);
  }

  void add_read(Site& site, Id number, Id index) {
    const auto& readback = timeline_.readbacks[index];
    const auto& idle = idle_[index];
    site.totals += {1, readback.bytes, in_seconds(readback.time.start - called(index)),
                    in_seconds(readback.time.length()), in_seconds(idle.time.length())};
    site.held += in_seconds(graph_.reads[index].held);
    site.host_idle += in_seconds(idle.unlaunched);
    if (idle.queued) site.queued_idle += in_seconds(idle.time.length());
    if (idle.unlaunched > 0 && !timeline_.scopes.empty()) {
      gaps_.push_back({number,
                       timeline_.calls[readback.call].thread,
                       {idle.time.start, idle.time.start + idle.unlaunched}});
    }
  }

  template <class Visit>
  void for_each_burst(std::span<const Id> readbacks, Visit visit) const {
    const auto kernels_before = [&](Id index) { return graph_.reads[index].kernels_before; };
    while (!readbacks.empty()) {
      const auto end =
          std::ranges::upper_bound(readbacks, kernels_before(readbacks.front()), {}, kernels_before);
      const auto own = readbacks.first(static_cast<std::size_t>(end - readbacks.begin()));
      visit(own, describe_burst(timeline_, graph_, own));
      readbacks = readbacks.subspan(own.size());
    }
  }

  // The costliest single burst is often the first, which alone takes page faults. So kinds are compared:
  // bursts with one cause, and within a factor of two in their reads and in the size of each.
  void add_bursts(Site& site, const SiteKey& key, std::span<const Id> readbacks) const {
    struct Kind {
      double transfer = 0;
      std::vector<std::pair<double, std::span<const Id>>> bursts;
    };
    std::map<std::tuple<Cause, std::uint64_t, std::uint64_t>, Kind> kinds;
    std::span<const Id> worst;
    double worst_cost = -1;
    for_each_burst(readbacks, [&](std::span<const Id> own, const Burst& burst) {
      auto& kind = kinds[{cause_of_transfer(burst, site.rate), std::bit_width(burst.reads),
                          std::bit_width(burst.read_bytes())}];
      kind.transfer += burst.transfer;
      kind.bursts.emplace_back(burst.transfer, own);
      ++site.bursts;
      const double cost = burst.transfer + in_seconds(idle_[own.back()].unlaunched);
      if (cost <= worst_cost) return;
      worst_cost = cost;
      worst = own;
    });
    auto& costliest = std::ranges::max_element(kinds, {}, [](const auto& kind) {
                        return kind.second.transfer;
                      })->second.bursts;
    std::ranges::stable_sort(costliest, {}, &std::pair<double, std::span<const Id>>::first);
    site.typical = describe_burst(timeline_, graph_, costliest[costliest.size() / 2].second);
    site.transfer_cause = cause_of_transfer(site.typical, site.rate);

    site.reads.reserve(readbacks.size());
    for_each_burst(readbacks, [&](std::span<const Id> own, const Burst& burst) {
      std::optional<float> share;
      if (cause_of_transfer(burst, site.rate) == site.transfer_cause)
        share = static_cast<float>(share_after_fix(burst, site.transfer_cause, site.rate));
      for (const auto index : own) site.reads.push_back({index, share});
    });

    site.worst = {called(worst.front()),
                  std::max(timeline_.readbacks[worst.back()].time.end, idle_[worst.back()].time.end)};
    if (const auto call = timeline_.readbacks[worst.front()].call; call != no_id)
      site.worst_thread = timeline_.calls[call].thread;
    if (const auto annotation = around_[worst.back()].annotation; annotation != key.operation)
      site.within = timeline_.names[annotation];
  }

  const Timeline& timeline_;
  const ProgramGraph& graph_;
  const std::vector<Surroundings> around_ = surroundings_of_readbacks(timeline_);
  const std::vector<IdleTime> idle_ = idle_after_readbacks(timeline_, graph_);
  const std::vector<double> rates_ = rates_seen(timeline_);
  std::vector<HostGap> gaps_;
};

}  // namespace

Totals& Totals::operator+=(const Totals& other) {
  count += other.count;
  bytes += other.bytes;
  wait += other.wait;
  copy += other.copy;
  idle += other.idle;
  return *this;
}

std::vector<Site> sites_of(const Timeline& timeline, const ProgramGraph& graph) {
  return SiteFinder(timeline, graph).find();
}

}  // namespace readbench::inspect
