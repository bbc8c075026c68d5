#include "inspect/inspection_data.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/document.hpp"
#include "inspect/wording.hpp"

namespace readbench::programs {
namespace {

using nlohmann::ordered_json;

// A trace has nanoseconds at best, so further digits are only the rounding of our sums.
double to_nanosecond(double seconds) { return std::round(seconds * 1e9) / 1e9; }

ordered_json totals_json(const Totals& totals) {
  return {{"count", totals.count},
          {"bytes", totals.bytes},
          {"wait_s", to_nanosecond(totals.wait)},
          {"copy_s", to_nanosecond(totals.copy)},
          {"idle_s", to_nanosecond(totals.idle)},
          {"gain_s", to_nanosecond(totals.gain)}};
}

ordered_json text_or_null(const std::string& text) {
  return text.empty() ? ordered_json() : ordered_json(text);
}

ordered_json site_json(const Site& site) {
  ordered_json object{{"name", site.name},
                      {"within", text_or_null(site.within)},
                      {"process", text_or_null(site.process)},
                      {"device", text_or_null(site.device)}};
  object.update(totals_json(site.totals));
  object.update({{"transfer_gain_s", to_nanosecond(site.transfer_gain)},
                 {"bursts", site.bursts},
                 {"cause", cause_names(site.cause)},
                 {"how", how(site)},
                 {"flags", join(flags_of_burst(site.typical, site.runtime), " ")},
                 {"assumptions", scenario_of(site.typical, site.runtime).assumed}});
  return object;
}

std::string dumped(const ordered_json& value, int indent) {
  return value.dump(indent, ' ', false, ordered_json::error_handler_t::replace);
}

StepRows totals_rows(std::string step, const Totals& totals, bool judged, Timestamp time) {
  StepRows rows{.step = std::move(step), .start = time, .end = time};
  if (judged) rows.add("time(s)", to_nanosecond(totals.gain));
  rows.add("gain(s)", to_nanosecond(totals.gain));
  rows.add("wait(s)", to_nanosecond(totals.wait));
  rows.add("copy(s)", to_nanosecond(totals.copy));
  rows.add("idle(s)", to_nanosecond(totals.idle));
  rows.add("count", totals.count);
  rows.add("bytes", totals.bytes);
  return rows;
}

}  // namespace

std::string inspection_json(const Inspection& inspection, std::string_view command, std::string_view trace) {
  const ordered_json head{{"format", result_format},
                          {"command", command},
                          {"trace", text_or_null(std::string(trace))},
                          {"trace_s", inspection.seconds},
                          {"verdict",
                           {{"bottleneck", cause_names(inspection.bottleneck)},
                            {"gain_share", inspection.share(inspection.readbacks.gain)},
                            {"headline", headline(inspection)}}},
                          {"readbacks", totals_json(inspection.readbacks)},
                          {"notes", inspection.notes}};
  // The sites are added one at a time, since a tree of them all would take several times their text.
  auto text = dumped(head, 1);
  text.replace(text.rfind('\n'), std::string::npos, ",\n \"sites\": [");
  for (const auto& site : inspection.sites)
    text += (text.back() == '[' ? "\n  " : ",\n  ") + dumped(site_json(site), -1);
  text += "]\n}\n";
  return text;
}

std::string inspection_config(const Inspection& inspection, std::string_view command,
                              std::string_view version, std::string_view commit) {
  return dumped({{"format", result_format},
                 {"version", version},
                 {"commit", commit},
                 {"command", command},
                 {"host", ordered_json::object()},
                 {"warnings", inspection.notes},
                 {"complete", true}},
                -1);
}

std::vector<StepRows> inspection_rows(const Inspection& inspection, Timestamp time) {
  std::vector<StepRows> steps{totals_rows("readbacks", inspection.readbacks, true, time)};
  steps.front().add("trace(s)", inspection.seconds);
  steps.front().add("gain_share", inspection.share(inspection.readbacks.gain));

  // Process ids differ from run to run, so a site's further processes and devices are only counted.
  std::map<std::string, std::size_t> places;
  std::set<std::string> taken;
  for (const auto& site : inspection.sites) {
    const auto name = "site/" + printable(trim(site.name));
    auto step = name;
    while (!taken.insert(step).second) step = fmt::format("{}/place:{}", name, ++places[name] + 1);
    // A site too small to matter would fail a gate by its noise alone.
    const bool judged = inspection.share(site.totals.gain) >= least_share;
    steps.push_back(totals_rows(step, site.totals, judged, time));
  }
  return steps;
}

}  // namespace readbench::programs
