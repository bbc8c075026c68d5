#include "inspect/inspection.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

namespace readbench::inspect {
namespace {

// A shorter transfer helps even a host that needs the bytes at once, so it is advised if it wins nearly as
// much.
constexpr double transfer_preference = 0.8;

class Judge {
 public:
  Judge(Inspection& inspection, const Timeline& timeline)
      : inspection_(inspection),
        sites_(inspection.sites),
        timeline_(timeline),
        unchanged_(timeline.readbacks.size()) {}

  void judge() {
    for (auto& site : sites_)
      site.cause = site.transfer_cause == Cause::none ? Cause::sync : site.transfer_cause;
    std::ranges::stable_sort(sites_, std::greater{},
                             [](const Site& site) { return site.held + site.totals.copy; });
    const std::vector<ReadChange> none_awaited(unchanged_.size(), {.unwaited = true});
    const auto without_waits = replay(none_awaited);
    for (auto& site : std::span(sites_).first(std::min(sites_.size(), most_replayed_sites))) {
      const auto only_this_awaited = replay(changed(none_awaited, site, {}));
      judge_site(site, without_waits.gain_on(site.device_id) - only_this_awaited.gain_on(site.device_id));
    }
    std::ranges::stable_sort(sites_, std::greater{}, [](const JudgedSite& site) { return weight_of(site); });

    const auto all_fixed = replay_fixes([](const JudgedSite& /*site*/) { return true; });
    inspection_.gain = all_fixed.gain();
    inspection_.step = all_fixed.step_of(timeline_.devices[sites_.front().device_id].process);
    if (auto& step = inspection_.step) step->gain = std::max(0.0, step->gain);
    judge_causes();
  }

 private:
  static double weight_of(const JudgedSite& site) {
    return std::max(site.gain.value_or(0), site.gain_with_others);
  }

  [[nodiscard]] Replay replay(std::span<const ReadChange> changes) const {
    return {*inspection_.graph, changes};
  }

  static std::vector<ReadChange> changed(std::vector<ReadChange> changes, const Site& site,
                                         ReadChange change) {
    for (const auto& read : site.reads) changes[read.readback] = change;
    return changes;
  }

  // Each chosen site gets the fix for its cause.
  template <class Choose>
  [[nodiscard]] Replay replay_fixes(Choose choose) const {
    auto changes = unchanged_;
    for (const auto& site : sites_) {
      if (!choose(site)) continue;
      for (const auto& [readback, share] : site.reads)
        changes[readback] =
            site.cause == Cause::sync ? ReadChange{.unwaited = true} : ReadChange{share.value_or(1)};
    }
    return replay(changes);
  }

  void judge_site(JudgedSite& site, double added_by_not_waiting) const {
    const auto gain_from = [&](ReadChange change) {
      return replay(changed(unchanged_, site, change)).gain_on(site.device_id);
    };
    site.transfer_gain = gain_from({.time_kept = 0});
    const double not_waiting = gain_from({.unwaited = true});
    if (site.cause != Cause::sync) {
      site.gain =
          replay_fixes([&](const JudgedSite& other) { return &other == &site; }).gain_on(site.device_id);
      // The host cannot go on while it waits for a page.
      if (site.typical.memory == Memory::unified) return;
      if (*site.gain >= transfer_preference * std::max(not_waiting, added_by_not_waiting)) return;
    }
    site.cause = Cause::sync;
    site.gain = not_waiting;
    site.gain_with_others = std::max(0.0, added_by_not_waiting);
  }

  // Many cheap sites with one cause can matter together. One with under a tenth of an equal share does not.
  void judge_causes() {
    double best = 0;
    for (const auto cause : {Cause::sync, Cause::commands, Cause::destination, Cause::link}) {
      const auto count = std::ranges::count(sites_, cause, &JudgedSite::cause);
      if (count == 0) continue;
      const double gain = replay_fixes([&](const JudgedSite& site) { return site.cause == cause; }).gain();
      const bool matters = inspection_.share(gain) >= least_share;
      if (matters && gain > best) std::tie(best, inspection_.bottleneck) = std::pair(gain, cause);
      for (auto& site : sites_) {
        const double weight = site.gain ? weight_of(site) : site.held + site.totals.copy;
        const bool slight =
            10 * weight * static_cast<double>(count) < gain && inspection_.share(weight) < least_share;
        if (site.cause == cause && (!matters || slight)) site.cause = Cause::none;
      }
    }
  }

  Inspection& inspection_;
  std::vector<JudgedSite>& sites_;
  const Timeline& timeline_;
  const std::vector<ReadChange> unchanged_;
};

}  // namespace

Inspection inspection_of(const Timeline& timeline) {
  Inspection inspection{.seconds = in_seconds(std::max<Time>(0, timeline.span.length())),
                        .cut_short = timeline.cut_short,
                        .notes = timeline.notes,
                        .graph = std::make_shared<ProgramGraph>(graph_of(timeline))};
  for (const auto& transfer : timeline.transfers) {
    if (transfer.is_upload)
      inspection.uploads += {.count = 1, .bytes = transfer.bytes, .copy = in_seconds(transfer.time.length())};
  }
  auto& sites = inspection.sites;
  for (auto& site : sites_of(timeline, *inspection.graph)) {
    inspection.readbacks += site.totals;
    if (!sites.empty() && site.device_id != sites.front().device_id) inspection.several_places = true;
    sites.push_back({std::move(site)});
  }
  if (sites.empty()) {
    const Replay as_traced(*inspection.graph, {});
    if (!inspection.graph->steps.empty())
      inspection.step = as_traced.step_of(inspection.graph->steps.front().process);
  } else {
    Judge(inspection, timeline).judge();
  }
  return inspection;
}

}  // namespace readbench::inspect
