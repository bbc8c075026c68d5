#include "inspect/inspection_page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/document.hpp"
#include "base/units.hpp"
#include "inspect/wording.hpp"

namespace readbench::programs {
namespace {

constexpr std::size_t most_sites_shown = 50;

constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --text: #1b1f24; --page: #fff; --soft: #59636e; --track: #eef1f4;
        --wait: #a9b4c0; --copy: #0072b2; --idle: #d55e00; --kernel: #009e73; --other: #cc79a7; }
@media (prefers-color-scheme: dark) {
  :root { --text: #e6e9ed; --page: #14171b; --soft: #9aa5b1; --track: #232930; --wait: #66727f; --copy: #56b4e9; }
}
body { font: 16px/1.5 system-ui, sans-serif; color: var(--text); background: var(--page); max-width: 60rem;
       margin: 0 auto; padding: 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; } h2 { font-size: 1.15rem; margin-top: 2rem; } h3 { font-size: 1rem; margin: 0; }
section { border-top: 1px solid var(--track); padding: 1rem 0 .5rem; }
p { margin: .5rem 0; } .headline { font-size: 1.15rem; } .soft { color: var(--soft); font-size: .875rem; }
code { font-size: .85rem; background: var(--track); padding: .1rem .25rem; }
svg { display: block; width: 100%; height: 22px; background: var(--track); }
.key { display: flex; flex-wrap: wrap; gap: 0 1.25rem; font-size: .875rem; }
.key i { display: inline-block; width: .7rem; height: .7rem; margin-right: .35rem; background: var(--hue); }
.tracks { display: grid; grid-template-columns: max-content 1fr; gap: .35rem .6rem; font-size: .875rem; }
.axis { display: flex; justify-content: space-between; grid-column: 2; }
rect { fill: var(--hue); }
.wait { --hue: var(--wait); } .copy { --hue: var(--copy); } .idle { --hue: var(--idle); }
.kernel { --hue: var(--kernel); } .other { --hue: var(--other); }
</style>
)";

std::string html_text(std::string_view raw) {
  auto text = printable(raw);
  replace_all(text, "&", "&amp;");
  replace_all(text, "<", "&lt;");
  replace_all(text, ">", "&gt;");
  replace_all(text, "\"", "&quot;");
  return text;
}

// From `start` to `end` of a bar's width, and never too thin to see.
std::string rectangle(std::string_view kind, double start, double end) {
  const double width = std::max(end - start, 0.003);
  return fmt::format(R"(<rect class="{}" x="{:.2f}%" width="{:.2f}%" height="100%"/>)", kind,
                     100 * std::min(start, 1 - width), 100 * width);
}

std::string bar(std::string_view label, std::string_view rectangles) {
  return fmt::format(R"(<svg role="img" aria-label="{}">{}</svg>)", label, rectangles);
}

// One row of the timeline. It notes which thousandths are covered, so its size is bounded.
class Track {
 public:
  explicit Track(Interval window) : window_(window) {}

  void add(Interval time) {
    if (time.end < window_.start || time.start > window_.end) return;
    const auto step_of = [&](Time instant) {
      const auto along =
          ratio_of(std::clamp(instant, window_.start, window_.end) - window_.start, window_.length());
      return std::min(static_cast<std::size_t>(along * steps), steps - 1);
    };
    ++changes_.at(step_of(time.start));
    --changes_.at(step_of(time.end) + 1);
  }

  [[nodiscard]] std::string row(std::string_view label, std::string_view kind) const {
    std::string rectangles;
    std::size_t start = 0;
    std::int64_t open = 0;
    for (std::size_t step = 0; step <= steps; ++step) {
      if (open == 0) start = step;
      open += changes_.at(step);
      if (open == 0 && start < step)
        rectangles += rectangle(kind, ratio_of(start, steps), ratio_of(step, steps));
    }
    return fmt::format("<span>{}</span>{}\n", label, bar(label, rectangles));
  }

 private:
  static constexpr std::size_t steps = 1000;
  Interval window_;
  std::array<std::int64_t, steps + 1> changes_{};
};

std::string timeline_section(const Timeline& timeline, const Inspection& inspection) {
  const auto& site = inspection.sites.front();
  const auto margin = std::max<Time>(site.worst.length() / 4, 1000);
  const Interval window{site.worst.start - margin, site.worst.end + margin};
  Track held(window);
  Track launches(window);
  for (const auto& call : timeline.calls) {
    if (call.thread == site.worst_thread) (call.kind == CallKind::launch ? launches : held).add(call.time);
  }
  const auto on_device = [&](const auto& events) {
    Track track(window);
    for (const auto& event : events) {
      if (event.device == site.device_id) track.add(event.time);
    }
    return track;
  };
  const auto since_start = [&](Time instant) { return format_seconds(in_seconds(instant - window.start)); };
  return fmt::format(
      "<h2>Around the worst burst</h2>\n<p class=\"soft\">{}, {} into the trace. The first two rows are the "
      "calling "
      "thread, and the rest are its device.</p>\n<div class=\"tracks\">\n{}{}{}{}{}{}"
      "<div class=\"axis soft\"><span>0</span><span>{}</span><span>{}</span></div></div>\n",
      html_text(site_label(inspection, site)),
      format_seconds(in_seconds(site.worst.start - timeline.span.start)), launches.row("Launches", "kernel"),
      held.row("Copy calls, waits", "wait"), on_device(timeline.kernels).row("Kernels", "kernel"),
      on_device(timeline.transfers).row("Other copies", "other"),
      on_device(timeline.readbacks).row("Readbacks", "copy"), "",
      since_start(window.start + window.length() / 2), since_start(window.end));
}

std::string split_of(const Totals& totals) {
  const double whole = totals.wait + totals.copy + totals.idle;
  std::string rectangles;
  std::string key;
  double start = 0;
  for (const auto& [kind, seconds] :
       {std::pair{"wait", totals.wait}, {"copy", totals.copy}, {"idle", totals.idle}}) {
    // Drawn from the right, so that a thin part lies on top of the next.
    if (seconds > 0) rectangles.insert(0, rectangle(kind, start / whole, (start + seconds) / whole));
    start += seconds;
    key += fmt::format(R"(<span><i class="{0}"></i>{0} {1}</span>)", kind, format_seconds(seconds));
  }
  return bar("wait, copy and idle", rectangles) + "<div class=\"key\">" + key + "</div>\n";
}

std::string site_section(const Inspection& inspection, std::size_t index) {
  const auto& site = inspection.sites[index];
  auto text = fmt::format(
      "<section><h3>{}. {}</h3>\n<p><b>{}</b>: {}, {}. Gain: {}, {} of the trace.</p>\n{}<p>{}</p>\n",
      index + 1, html_text(site_label(inspection, site)), cause_names(site.cause),
      counted(site.totals.count, "read"), format_size(site.totals.bytes),
      format_seconds(site.gain.value_or(0)), format_percent(inspection.share(site.gain.value_or(0))),
      split_of(site.totals), html_text(finding(inspection, site)));
  if (site.cause != Cause::none) text += fmt::format("<p><b>How:</b> {}</p>\n", html_text(how(site)));
  if (site.cause != Cause::none && site.cause != Cause::sync) {
    text += fmt::format("<p><b>Measure it:</b> <code>readbench diagnose {}</code></p>\n",
                        join(flags_of_burst(site.typical, site.runtime), " "));
  }
  return text + "</section>\n";
}

}  // namespace

std::string inspection_page(const Timeline& timeline, const Inspection& inspection, std::string_view trace) {
  auto page = fmt::format("{0}<title>Readbacks in {1}</title>\n<h1>Readbacks in {1}</h1>\n", page_head,
                          html_text(trace));
  page += fmt::format("<p class=\"headline\">{}</p>\n<p>{}</p>\n", html_text(join(headline(inspection), " ")),
                      html_text(join(remarks(inspection), " ")));
  for (const auto& note : inspection.notes) page += "<p class=\"soft\">" + html_text(note) + "</p>\n";
  const auto sites = inspection.sites.size();
  if (sites > 0) {
    page += timeline_section(timeline, inspection);
    page += fmt::format("<h2>Call sites, the costliest first</h2>\n<p class=\"soft\">{}</p>\n", "");
  }
  for (std::size_t index = 0; index < std::min(sites, most_sites_shown); ++index)
    page += site_section(inspection, index);
  if (sites > most_sites_shown)
    page += fmt::format("<p>And {}; --json lists them all.</p>\n",
                        counted(sites - most_sites_shown, "more site"));
  return page + "</html>\n";
}

}  // namespace readbench::programs
