#include "inspect/inspection_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/document.hpp"
#include "base/units.hpp"
#include "inspect/wording.hpp"
#include "results/json_text.hpp"

namespace readbench::inspect {
namespace {

// A trace has nanoseconds at best, so further digits are only the rounding of our sums.
double to_nanosecond(double seconds) { return std::round(seconds * 1e9) / 1e9; }

Json seconds_or_null(std::optional<double> seconds) {
  return seconds ? Json(to_nanosecond(*seconds)) : Json();
}

Json totals_json(const Totals& totals, std::optional<double> gain) {
  return {{"count", totals.count},
          {"bytes", totals.bytes},
          {"wait_s", to_nanosecond(totals.wait)},
          {"copy_s", to_nanosecond(totals.copy)},
          {"idle_s", to_nanosecond(totals.idle)},
          {"gain_s", seconds_or_null(gain)}};
}

Json site_json(const JudgedSite& site) {
  Json object{{"name", site.name},
              {"location", or_null(site.location)},
              {"within", or_null(site.within)},
              {"process", or_null(site.process)},
              {"device", or_null(site.device)}};
  object.update(totals_json(site.totals, site.gain));
  object.update({{"transfer_gain_s", seconds_or_null(site.transfer_gain)},
                 {"host_work", or_null(site.host_work)},
                 {"bursts", site.bursts},
                 {"cause", cause_names(site.cause)},
                 {"how", how(site)},
                 {"flags", join(flags_of_burst(site.typical, site.runtime), " ")},
                 {"assumptions", assumptions_of(site.typical, site.runtime)}});
  return object;
}

std::vector<std::string> warnings_of(const Inspection& inspection) {
  auto notes = inspection.notes;
  if (!inspection.cut_short.empty()) notes.insert(notes.begin(), inspection.cut_short);
  return notes;
}

// All but the sites.
Json summary_json(const Inspection& inspection, std::string_view command, std::string_view trace) {
  Json steps;
  if (const auto& step = inspection.step)
    steps = {
        {"count", step->count}, {"time_s", to_nanosecond(step->time)}, {"gain_s", to_nanosecond(step->gain)}};
  const auto& uploads = inspection.uploads;
  return {{"format", result_format},
          {"command", command},
          {"trace", or_null(trace)},
          {"trace_s", inspection.seconds},
          {"complete", inspection.cut_short.empty()},
          {"verdict",
           {{"bottleneck", cause_names(inspection.bottleneck)},
            {"gain_share", inspection.share(inspection.gain)},
            {"headline", join(headline(inspection), " ")}}},
          {"readbacks", totals_json(inspection.readbacks, inspection.gain)},
          {"steps", steps},
          {"uploads",
           {{"count", uploads.count}, {"bytes", uploads.bytes}, {"copy_s", to_nanosecond(uploads.copy)}}},
          {"notes", warnings_of(inspection)}};
}

// Stretches as [start, end] in seconds from `origin`. Those within a thousandth of the window of each other
// are joined, which bounds their number.
Json stretches_json(std::vector<Interval> stretches, Interval window, Time origin) {
  std::erase_if(stretches, [&](Interval time) { return time.end < window.start || time.start > window.end; });
  std::ranges::sort(stretches, {}, &Interval::start);
  auto list = Json::array();
  for (auto next = stretches.begin(); next != stretches.end();) {
    auto time = *next;
    for (++next; next != stretches.end() && next->start - time.end <= window.length() / 1000; ++next)
      time.end = std::max(time.end, next->end);
    list.push_back({in_seconds(std::max(time.start, window.start) - origin),
                    in_seconds(std::min(time.end, window.end) - origin)});
  }
  return list;
}

Json worst_burst_json(const Timeline& timeline, const Site& site) {
  const auto margin = std::max<Time>(site.worst.length() / 4, 1000);
  const Interval window{site.worst.start - margin, site.worst.end + margin};
  const auto track = [&](const auto& events, auto is_shown) {
    std::vector<Interval> stretches;
    for (const auto& event : events) {
      if (is_shown(event)) stretches.push_back(event.time);
    }
    return stretches_json(std::move(stretches), window, site.worst.start);
  };
  const auto calls = [&](bool launches) {
    return track(timeline.calls, [&](const Call& call) {
      return call.thread == site.worst_thread && (call.kind == CallKind::launch) == launches;
    });
  };
  const auto on_device = [&](const auto& work) { return work.device == site.device_id; };
  return {{"at_s", in_seconds(site.worst.start - timeline.span.start)},
          {"length_s", in_seconds(site.worst.length())},
          {"margin_s", in_seconds(margin)},
          {"launches", calls(true)},
          {"waits", calls(false)},
          {"kernels", track(timeline.kernels, on_device)},
          {"transfers", track(timeline.transfers, on_device)},
          {"readbacks", track(timeline.readbacks, on_device)}};
}

StepRows totals_rows(std::string step, const Totals& totals, std::optional<double> gain, bool judged,
                     Timestamp time) {
  StepRows rows{.step = std::move(step), .start = time, .end = time};
  if (gain && judged) rows.add("time(s)", to_nanosecond(*gain));
  if (gain) rows.add("gain(s)", to_nanosecond(*gain));
  rows.add("wait(s)", to_nanosecond(totals.wait));
  rows.add("copy(s)", to_nanosecond(totals.copy));
  rows.add("idle(s)", to_nanosecond(totals.idle));
  rows.add("count", totals.count);
  rows.add("bytes", totals.bytes);
  return rows;
}

}  // namespace

std::string inspection_json(const Inspection& inspection, std::string_view command, std::string_view trace) {
  // The sites are added one at a time, since a tree of them all would take several times their text.
  auto text = json_document(summary_json(inspection, command, trace));
  text.replace(text.rfind("\n}"), std::string::npos, ",\n  \"sites\": [");
  for (const auto& site : inspection.sites)
    text += (text.back() == '[' ? "\n    " : ",\n    ") + json_line(site_json(site));
  text += "]\n}\n";
  return text;
}

std::string inspection_page_data(const Timeline& timeline, const Inspection& inspection,
                                 std::string_view trace) {
  auto data = summary_json(inspection, "inspect", trace);
  data["headline"] = headline(inspection);
  data["remarks"] = remarks(inspection);
  data["site_count"] = inspection.sites.size();
  data["worst"] = inspection.sites.empty() ? Json() : worst_burst_json(timeline, inspection.sites.front());
  auto& sites = data["sites"] = Json::array();
  for (const auto& site : inspection.sites) {
    if (sites.size() == most_replayed_sites) break;
    auto object = site_json(site);
    object.update({{"label", site_label(inspection, site)}, {"finding", finding(inspection, site)}});
    sites.push_back(std::move(object));
  }
  return json_line({{"inspection", std::move(data)}});
}

std::string inspection_config(const Inspection& inspection, std::string_view command,
                              std::string_view version, std::string_view commit) {
  return json_line({{"format", result_format},
                    {"version", version},
                    {"commit", commit},
                    {"command", command},
                    {"host", Json::object()},
                    {"warnings", inspection.notes},
                    {"complete", true}});
}

std::vector<StepRows> inspection_rows(const Inspection& inspection, Timestamp time) {
  std::vector<StepRows> steps{totals_rows("readbacks", inspection.readbacks, inspection.gain, true, time)};
  steps.front().add("trace(s)", inspection.seconds);
  steps.front().add("gain_share", inspection.share(inspection.gain));

  // Process ids differ from run to run, so a site's further processes and devices are only counted.
  std::map<std::string, std::size_t> places;
  std::set<std::string> taken;
  for (const auto& site : inspection.sites) {
    const auto name = "site/" + printable(trim(site.name));
    auto step = name;
    while (!taken.insert(step).second) step = fmt::format("{}/place:{}", name, ++places[name] + 1);
    // A site too small to matter would fail a gate by its noise alone.
    const bool judged = inspection.share(site.gain.value_or(0)) >= least_share;
    steps.push_back(totals_rows(step, site.totals, site.gain, judged, time));
  }
  return steps;
}

}  // namespace readbench::inspect
